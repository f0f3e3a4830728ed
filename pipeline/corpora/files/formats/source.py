"""A file as bytes or as lines, gzipped or not, within the limits."""

import gzip
import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from pipeline.corpora.files import limits
from pipeline.corpora.files.formats.encoding import detect_encoding
from pipeline.corpora.files.options import FileOptions
from pipeline.errors import PipelineError

CHUNK = 1024**2
BLOCK, OPENING = 32_000, 200_000  # characters


class Source:
    """One regular file, which can be opened as often as sniffing needs."""

    def __init__(self, path: Path, settings: FileOptions) -> None:
        self.path = path
        self.settings = settings
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
        self.packed_size = path.stat().st_size
        self.line_count, self.has_quotes = 0, False  # known once the encoding is
        self.check_size(self.packed_size)
        with path.open("rb") as file:
            self.is_gzipped = file.read(2) == b"\x1f\x8b"
        with self._open() as stream:
            self.head = stream.read(4096)

    def check_size(self, size: int, rows: int = 0, lines: int = 0) -> None:
        if not self.settings.streaming:
            limits.check_size(size, rows, lines)

    def check_rows(self, at_most: int, rows: Iterable[object]) -> None:
        """Count the rows first, keeping none, if there may be too many."""
        if at_most > limits.MAX_ROWS and not self.settings.streaming:
            limits.check_size(rows=sum(1 for _ in islice(rows, limits.MAX_ROWS + 1)))

    def chunks(self) -> Iterator[bytes]:
        size = lines = 0
        with self._open() as stream:
            while chunk := stream.read(CHUNK) + stream.readline(CHUNK):
                size += len(chunk)
                limits.check_expansion(self.packed_size, size)
                lines += chunk.count(b"\n") or chunk.count(b"\r")
                self.has_quotes = self.has_quotes or b'"' in chunk
                # Without quotes no row spans lines, so too many rows show before any is parsed.
                self.check_size(size, 0 if self.has_quotes else lines, lines)
                self.line_count = lines
                yield chunk

    @cached_property
    def detected_encoding(self) -> str | None:
        """None if the file is not text."""
        chunks = self.chunks()
        encoding = detect_encoding(chunks)
        # No reader starts on a file that is past the limits.
        for _ in chunks:
            pass
        return encoding

    @property
    def encoding(self) -> str:
        detected = self.detected_encoding
        if encoding := self.settings.encoding or detected:
            return encoding
        raise PipelineError("this is not text, xlsx or Parquet. Export it as one of them.")

    def describe_encoding(self) -> str:
        """A guess comes with a word that shows whether it is right."""
        if self.settings.encoding or self.encoding.startswith("utf"):
            return self.encoding
        line = next((line for line in self.lines() if not line.isascii()), "")
        example = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", line)
        return f"{self.encoding} (as in {example[0]!r})" if example else self.encoding

    def text(self) -> IO[str]:
        """The text, with every kind of line end as a line feed."""
        stream = io.TextIOWrapper(self._open(), self.encoding)
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream

    @cached_property
    def opening(self) -> str:
        """Enough of the text to tell its format by."""
        with self.text() as stream:
            return stream.read(OPENING)

    def lines(self) -> Iterator[str]:
        """What `bounded_lines` gives, with no step of Python for each line."""
        return chain.from_iterable(self._blocks_of_lines())

    def _blocks_of_lines(self) -> Iterator[Iterable[str]]:
        with self.text() as stream:
            while block := stream.read(BLOCK):
                block += stream.readline(limits.MAX_FIELD + 1)
                lines = io.StringIO(block, newline="\n")
                is_plain = len(block) <= limits.MAX_FIELD and "\ufeff" not in block
                yield lines if is_plain else bounded_lines(lines)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, for formats whose index is at the end."""
        with tempfile.TemporaryFile() if self.is_gzipped else self._open() as file:
            if self.is_gzipped:
                file.writelines(self.chunks())
                file.seek(0)
            yield file

    def _open(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path) if self.is_gzipped else self.path.open("rb"))


def bounded_lines(stream: IO[str]) -> Iterator[str]:
    """Lines with their ends. Unlike in `splitlines`, U+2028 and a form feed end no line."""
    while line := stream.readline(limits.MAX_FIELD + 1):
        if len(line) > limits.MAX_FIELD:
            raise limits.too_long()
        # Files joined end to end keep a byte-order mark each.
        yield line.removeprefix("\ufeff")
