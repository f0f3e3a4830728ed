"""Users' own documents, in whatever layout they come; docs/file-formats.md has the rules.

A file goes through three steps: `formats` turns it into a table, `columns` finds the text and id
in that table, and `labels` finds the labels.
"""

from pipeline.corpora.files.reading import check_files, read_files
from pipeline.corpora.files.streaming import stream_documents

__all__ = ["check_files", "read_files", "stream_documents"]
