"""Ask chardet how a file's bytes spell its text."""

import codecs
import re
from collections.abc import Iterable

# Given its whole list, chardet takes many a lone accent for a DOS or Vietnamese letter.
CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-1", "iso8859-2", "iso8859-5", "koi8-r", "koi8-u", "mac-roman"),
)
EVIDENCE_BYTES = 200_000
# Enough to show the language around a lone accent, and too little to drown a later row in another.
OPENING_BYTES = 512
CONTEXT_BYTES = 30
# Bytes beyond ASCII are first turned into zeros, since a search for one value is far faster.
_UNUSUAL_AS_ZEROS = bytes(range(128)) + bytes(128)
_NEARBY_ZEROS = re.compile(rb"\0(?:[^\0]{0,60}+\0)*+")


def detect_encoding(chunks: Iterable[bytes]) -> str | None:
    """None if the bytes are not text."""
    evidence = _evidence(chunks)
    # For one stray byte chardet would garble all the UTF-8 around it. Decoding stops at that byte.
    if b"\0" not in evidence and _is_mostly_utf8(evidence):
        return "utf-8"
    import chardet

    name = chardet.detect(evidence, include_encodings=CANDIDATES, prefer_superset=True)["encoding"]
    return codecs.lookup(name).name.removesuffix("-sig") if name else None


def _evidence(chunks: Iterable[bytes]) -> bytes:
    """The opening, and what is not plain ASCII: the first accent may be in the last row."""
    evidence = bytearray()
    for chunk in chunks:
        if evidence and chunk.isascii():
            continue
        end = 0 if evidence else OPENING_BYTES
        evidence += chunk[:end]
        for found in _NEARBY_ZEROS.finditer(chunk.translate(_UNUSUAL_AS_ZEROS), end):
            start, end = max(end, found.start() - CONTEXT_BYTES), found.end() + CONTEXT_BYTES
            evidence += chunk[start:end]
            if len(evidence) > EVIDENCE_BYTES:
                return bytes(evidence)
    return bytes(evidence)


def _is_mostly_utf8(evidence: bytes) -> bool:
    text = evidence.decode(errors="ignore")
    return len(text) - len(text.encode("ascii", "ignore")) >= len(evidence) - len(text.encode())
