"""Tell how a file's bytes spell its text."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
OTHER_LATIN = ("cp1250", "mac_roman")
OTHER_SCRIPTS = (
    *("cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
)
EVIDENCE_BYTES = 100_000
FEWEST_BYTES_TO_GUESS_FROM = 200

# The name of the error handler below.
AS_WESTERN = "topicbench-as-western"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """Read bytes that the encoding lacks as Windows-1252, or as Latin-1 where that has gaps."""
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(AS_WESTERN, _as_western)


class Encoding(NamedTuple):
    name: str
    errors: str = "strict"
    remark: str = ""
    is_certain: bool = True

    def __str__(self) -> str:
        return f"{self.name} ({self.remark})" if self.remark else self.name


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by the byte-order mark or by a zero in every other byte."""
    for mark, name in BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return name
    even, odd = head[0:2000:2].count(0), head[1:2000:2].count(0)
    if max(even, odd) > max(len(head[:2000]) / 8, 10 * min(even, odd), 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def is_binary(head: bytes) -> bool:
    """Text may hold a control character or two, even often; binary files hold zeros or many."""
    controls = re.findall(rb"[\x00-\x08\x0e-\x1a]", head)
    is_mixed = b"\0" in controls or len(set(controls)) > 3
    return len(controls) > max(4, len(head) / 20) and is_mixed and not wide_encoding(head)


def detect_encoding(chunks: Iterable[bytes]) -> Encoding:
    """Look at every chunk: the first accent may be in the last row."""
    chunks = iter(chunks)
    head = next(chunks, b"")
    if wide := wide_encoding(head):
        return Encoding(wide)

    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    valid = invalid = 0
    evidence = bytearray()
    for chunk in chain([head], chunks, [b""]):
        text = decoder.decode(chunk, final=not chunk)
        if text.isascii():
            continue
        stray = len(text.encode("utf-8", "replace")) - len(text.encode("utf-8", "ignore"))
        invalid += stray
        valid += len(text) - len(text.encode("ascii", "ignore")) - stray
        if stray and len(evidence) < EVIDENCE_BYTES:
            evidence += b"\n".join(line for line in chunk.splitlines() if not line.isascii())

    if not invalid:
        return Encoding("utf-8")
    # Other encodings form valid UTF-8 by chance, but never as often as not.
    if valid >= invalid or head.startswith(codecs.BOM_UTF8):
        return Encoding("utf-8", AS_WESTERN, f"with {invalid:,} other bytes read as cp1252")
    return _legacy_encoding(bytes(evidence[:EVIDENCE_BYTES]).rsplit(b"\n", 1)[0])


def _legacy_encoding(evidence: bytes) -> Encoding:
    high = len(re.findall(rb"[\x80-\xff]", evidence))
    # Latin scripts have an accent here and there; other scripts have whole words of high bytes.
    words = re.findall(rb"[\x80-\xff]{4,}|(?:[\x81-\x83][\x40-\xfc]){2,}", evidence)
    if sum(len(word) for word in words if len(set(word)) > 2) <= 0.3 * high:
        name, is_certain = _latin_encoding(evidence, high), True
    else:
        name, is_certain = _script_encoding(evidence, high)
    example = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", evidence.decode(name, AS_WESTERN))
    return Encoding(name, AS_WESTERN, f"as in {example[0]!r}" if example else "", is_certain)


def _latin_encoding(evidence: bytes, high: int) -> str:
    """Windows-1252, unless it garbles many words and another encoding garbles next to none."""

    def garbled(name: str) -> int:
        inside_words = re.findall(
            r"(?<=[a-z])[^\x00-\x7f](?=[a-z])", evidence.decode(name, "replace")
        )
        return sum(not (mark.islower() or mark in "’‘´–—…“”·\xa0\xad") for mark in inside_words)

    best = min(OTHER_LATIN, key=garbled)
    return best if garbled("cp1252") > max(4, high / 10, 20 * garbled(best)) else "cp1252"


def _script_encoding(evidence: bytes, high: int) -> tuple[str, bool]:
    from charset_normalizer import from_bytes

    best = from_bytes(evidence, cp_isolation=list(OTHER_SCRIPTS)).best()
    if best is None:
        return "cp1252", False
    return best.encoding, high >= FEWEST_BYTES_TO_GUESS_FROM
