"""Users' own documents, in whatever layout they come; docs/reference/file-formats.md has the rules.

`layouts` finds the files of each side, and `formats` turns each into a table of rows. `columns`
makes documents of the rows, `labels` finds their labels, and `review` takes a last look at the
result. `corpora.in_memory` makes the same table of a DataFrame or a request.
"""

from pipeline.corpora.files.reading import (
    brings_test_set,
    check_files,
    read_checking_file,
    read_files,
)
from pipeline.corpora.files.unlabelled import stream_documents

__all__ = ["brings_test_set", "check_files", "read_checking_file", "read_files", "stream_documents"]
