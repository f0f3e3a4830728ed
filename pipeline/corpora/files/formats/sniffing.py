"""Try each separator and way of quoting on the start of a file, and keep the one that fits."""

import re
from dataclasses import replace
from itertools import pairwise, starmap

from pipeline.corpora.files.formats.delimited import NO_SEPARATOR, Dialect, Sample, settle_quotes
from pipeline.corpora.files.formats.header import MOST_TITLE_ROWS, known_names
from pipeline.corpora.files.formats.source import Source
from pipeline.corpora.files.options import SEPARATOR_NAMES
from pipeline.corpora.files.profile import Profile
from pipeline.errors import PipelineError

USUAL_SEPARATORS = "\t,;|"
RARE_SEPARATORS = "@~^\x01¦§"  # taken only where they plainly part labels from texts
THOUSANDS = re.compile(r"\d{3}( [a-z]|[.,]|$)")


def sniff_dialect(source: Source) -> Sample:
    """The reading that fits the file's opening best; its width is 1 if it holds no table."""
    settings, head = source.settings, source.opening
    if given := settings.separator or ("\t" if settings.format == "tsv" else None):
        return _best_quoting(source, given)

    samples = [_best_quoting(source, mark) for mark in USUAL_SEPARATORS if mark in head]
    ranks = {sample: _rank(sample) for sample in samples if sample.fit}
    ranked = sorted(ranks, key=ranks.__getitem__, reverse=True)
    best = ranked[0] if ranked else None
    if not best or (best.fit < 0.9 and not _has_names(best)) or _is_prose(best):
        for mark in RARE_SEPARATORS:
            if mark in head and _has_labels(rare := _best_quoting(source, mark)):
                return rare
    if not best or not _is_table(best):
        return Sample(source, Dialect(NO_SEPARATOR))
    if len(ranked) > 1 and ranks[best] == ranks[ranked[1]]:
        choices = (SEPARATOR_NAMES[sample.dialect.separator] for sample in ranked[:2])
        keys = " or ".join(settings.key("separator", choice) for choice in choices)
        raise PipelineError(f"two separators fit equally well. Set {keys}.")
    return best


def _rank(sample: Sample) -> tuple[bool, float, bool, bool, int]:
    is_tab, is_prose = sample.dialect.separator == "\t", _is_prose(sample)
    return _has_names(sample), sample.fit, is_tab, not is_prose, -sample.broken_quotes


def _has_names(sample: Sample) -> bool:
    """Whether one of the first rows holds several known column names."""
    rows = [record.cells for record in sample.records[:MOST_TITLE_ROWS]]
    headers = [cells for cells in rows if len(cells) == sample.width or cells is rows[0]]
    return any(known_names(cells, sample.source.settings) > 1 for cells in headers)


def _is_table(sample: Sample) -> bool:
    """Documents to label may be bare lines, whose commas are no separators."""
    settings, first = sample.source.settings, sample.records[0].cells
    may_lack_labels = settings.known_labels is not None
    if _has_names(sample) or not (settings.streaming or settings.labels_apart or may_lack_labels):
        return True
    if len(first) == 1 and known_names(first, settings):
        return False
    if may_lack_labels and _has_labels(sample):
        return True
    if len(first) > 1 and known_names(first, settings) and sample.fit > 0.5:
        return True
    trained_without_header = any(name.isdecimal() for name in settings.text_hint)
    if _is_prose(sample) and not (trained_without_header and _has_codes(sample)):
        return bool(settings.header or settings.text)
    if sample.source.suffix in ("csv", "tsv") or settings.format:
        return sample.fit > 0.5
    return sample.fit >= 0.9 and (sample.dialect.separator == "\t" or len(sample.records) > 2)


def _has_labels(sample: Sample) -> bool:
    records = sample.records
    mentions = sum(record.as_typed[0].endswith(" ") for record in records)  # as in "hi @bob"
    if sample.fit < 0.8 or (sample.dialect.separator == "@" and 2 * mentions > len(records)):
        return False
    ends = (Profile("", [record.cells[at] for record in records]) for at in (0, -1))
    return _has_names(sample) or any(
        len(end.counts) > 1 and not end.is_varied and end.words < 4 for end in ends
    )


def _has_codes(sample: Sample) -> bool:
    """Whether every row starts, or every row ends, with one word such as a label or an id."""
    rows = [record.cells for record in sample.records]
    return sample.fit >= 0.9 and any(all(" " not in row[at] for row in rows) for at in (0, -1))


def _is_prose(sample: Sample) -> bool:
    """Whether most rows have the separator only as sentences do: before a space, or in 1,000."""
    if sample.dialect.separator not in ",;":
        return False
    if sample.dialect.space_before_quotes:
        sample = Sample(sample.source, replace(sample.dialect, space_before_quotes=False))
    rows = [record.as_typed for record in sample.records]

    def parts_cells(left: str, right: str) -> bool:
        in_number = left[-1:].isdigit() and THOUSANDS.match(right)
        return bool(right) and not right.startswith(" ") and not in_number

    return sum(any(starmap(parts_cells, pairwise(cells))) for cells in rows) < len(rows) / 2


def _best_quoting(source: Source, separator: str) -> Sample:
    head = source.opening
    opened, wrapped = _count_quoted(head, separator, "'")
    doubly_wrapped = _count_quoted(head, separator, '"')[1]
    quotes = "'\"" if wrapped > doubly_wrapped and wrapped >= 0.7 * opened else '"'
    spaced = bool(re.search(rf'(^|{re.escape(separator)}) +[{quotes}](?!")', head))
    dialects = [Dialect(separator, quote, space_before_quotes=spaced) for quote in quotes]
    dialects += [replace(d, backslash_escapes=True) for d in dialects if f"\\{d.quote}" in head]

    def rank(sample: Sample) -> tuple[float, bool, bool]:
        dialect = sample.dialect
        # An apostrophe reads well with its backslash too, so nothing else shows that escape.
        escapes_apostrophes = dialect.quote == "'" and dialect.backslash_escapes
        return sample.fit, dialect.quote == quotes[0], escapes_apostrophes

    best = max((Sample(source, dialect) for dialect in dialects), key=rank)
    return settle_quotes(best) if best.broken_quotes else best


def _count_quoted(head: str, separator: str, quote: str) -> tuple[int, int]:
    """How many cells start with the quote, and how many end with it."""
    edge = re.escape(separator)
    opened = len(re.findall(rf"(?:^|{edge} ?){quote}", head, re.MULTILINE))
    closed = len(re.findall(rf"{quote}(?:$|{edge})", head, re.MULTILINE))
    return opened, min(opened, closed)
