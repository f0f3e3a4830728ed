"""Users' own documents, in whatever layout they come; docs/reference/file-formats.md has the rules.

`sides` finds the files of each side, and `formats` turns each into a table of rows. `columns` finds
the text and id in that table, `labels` the labels, and `review` takes a last look at the result.
"""

from pipeline.corpora.files.reading import (
    brings_test_set,
    check_files,
    read_checking_file,
    read_files,
)
from pipeline.corpora.files.streaming import stream_documents

__all__ = ["brings_test_set", "check_files", "read_checking_file", "read_files", "stream_documents"]
