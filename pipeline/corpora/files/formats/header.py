"""Find the row that names the columns, if there is one."""

import re
from collections.abc import Iterable, Sequence

from pipeline.corpora.files import names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import DATE, NUMBER, Profile, count_words
from pipeline.errors import PipelineError

MOST_TITLE_ROWS = 30
MOST_WORDS_IN_A_NAME = 4
KNOWN = names.BODY | names.TITLE | names.LABEL | names.ID
# "question" or "review" could be a document's label; these could not.
UNMISTAKABLE = names.LABEL | names.ID | {"text"}
SURVEY_MARK = re.compile(r'\{"ImportId"|Open-Ended Response$')  # Qualtrics, SurveyMonkey
NO_VALUE = re.compile(r"#?n/?a|nan|nat|none|null|unknown|missing|pending|tbd", re.IGNORECASE)

Cells = Sequence[str]


def known_names(cells: Cells, settings: FileOptions, known: frozenset[str] = KNOWN) -> int:
    """How many cells are usual column names, or names that the user gave."""
    expected = _given_names(settings) | _folded(settings.label_hint)
    return sum(
        cell.casefold() in expected or (_is_name(cell) and names.is_called(cell, known))
        for cell in cells
        if len(cell) < 200
    )


def _given_names(settings: FileOptions) -> set[str]:
    """Those that the user typed, and those of the text that a model was trained on."""
    lists = (
        *settings.text,
        *settings.label,
        *settings.answers,
        *settings.columns,
        *settings.ignore,
    )
    parts = (part for typed in lists for part in typed.split(","))
    single = (settings.id, settings.side, settings.group, settings.time)
    return _folded([*lists, *parts, *single, *settings.text_hint])


def _folded(given: Iterable[str | None]) -> set[str]:
    return {name.strip().casefold() for name in given if name and not name.isdecimal()}


def find_header(rows: Sequence[Cells], settings: FileOptions) -> int | None:
    """The header's index. It may follow titles and export details, but never data."""
    filled = [sum(map(bool, cells)) for cells in rows]
    width = max(filled, default=0)
    candidates: list[tuple[int, int, int]] = []
    undecided, explained = False, -1
    for index, cells in enumerate(rows[:MOST_TITLE_ROWS]):
        if not filled[index] or index <= explained:
            continue
        if known_names(cells, settings) > 1 and any(
            _completes(row, cells) for row in rows[index + 1 : index + 2]
        ):
            continue
        extra = count_subheaders(cells, rows[index + 1 :])
        below = _columns_below(cells, rows[index + 1 + extra :])
        # A given name settles it, even if that name is also one of the column's values.
        is_named = not candidates and not _given_names(settings).isdisjoint(_folded(cells))
        if not is_named and _repeats_below(cells, below):
            break
        known = known_names(cells, settings)
        starts_a_block = index == 0 or filled[index - 1] < min(filled[index], 2)
        is_under_groups = known > 1 or (known and filled[index - 1] < filled[index])
        is_title = filled[index] == 1 < width and (len(cells) == 1 or not known)
        if (
            is_title
            or not (starts_a_block or is_under_groups)
            or (width == 1 and any(filled[:index]))
        ):
            continue
        verdict = is_named or (not settings.has_known_header and _is_header(cells, below, settings))
        undecided |= verdict is None
        if verdict:
            candidates.append((known, filled[index], index))
            explained = index + extra if filled[index] == width else explained

    if candidates:
        return max(candidates)[-1]
    if settings.header:
        return next((index for index, count in enumerate(filled) if count >= min(width, 2)), None)
    if undecided:
        raise PipelineError(
            "cannot tell whether the first row names the columns or is a document. "
            f"Set {settings.key('header', 'true')} or {settings.key('header', 'false')}."
        )
    return None


def count_subheaders(header: Cells, rows: Sequence[Cells]) -> int:
    """The rows below a header that describe its columns again, as survey tools write them."""
    marked = [any(map(SURVEY_MARK.match, cells)) for cells in rows[:2]]
    if any(marked):
        return len(marked) if marked[-1] else 1
    names_more = bool(rows) and sum(map(bool, rows[0])) > sum(map(bool, header))
    if len(rows) < 5 or rows[0] == header or names_more:
        return 0
    below = [column for column in _columns_below(rows[0], rows[1:]) if column.name]
    echoes = sum(
        any(map(str.isalpha, cell)) and "".join(names.words(cell)) == "".join(names.words(name))
        for name, cell in zip(header, rows[0], strict=False)
    )
    is_new = not any(column.name in column.counts for column in below)
    signs = echoes + sum(map(_heads_numbers, below)) + 2 * sum(map(_asks_for_choice, below))
    return int(is_new and signs > 1)


def _heads_numbers(column: Profile) -> bool:
    is_word = not any(map(str.isdigit, column.name[:1])) and any(map(str.isalpha, column.name))
    return (
        is_word
        and not NO_VALUE.fullmatch(column.name)
        and len(column.values) > 3
        and (column.looks_like(NUMBER) or column.looks_like(DATE))
    )


def _asks_for_choice(column: Profile) -> bool:
    """A form's question, above short answers that keep coming again."""
    is_question = column.name.endswith(("?", ":")) and len(column.name.split()) > 1
    return is_question and 0 < column.words < 4 and not column.is_varied


def _completes(lower: Cells, upper: Cells) -> bool:
    """Whether a row goes on with the names above it, and adds those within a group of columns."""
    shares_one = any(name and name == cell for name, cell in zip(upper, lower, strict=False))
    return shares_one and sum(map(bool, lower)) > sum(map(bool, upper))


def _columns_below(cells: Cells, rows: Sequence[Cells]) -> list[Profile]:
    rows = [row for row in rows if row != cells]
    return [
        Profile(cell, [row[column] for row in rows if column < len(row) and row[column]])
        for column, cell in enumerate(cells)
    ]


def _repeats_below(cells: Cells, below: list[Profile]) -> bool:
    """Whether the row is data because a value of it, such as its label, comes again."""
    if _is_numbering(cells) or sum(names.is_called(cell[:50], KNOWN) for cell in cells) > 1:
        return False
    return any(column.name in column.counts for column in below)


def _is_header(cells: Cells, below: list[Profile], settings: FileOptions) -> bool | None:
    if _is_numbering(cells) or known_names(cells, settings, UNMISTAKABLE):
        return True
    named = [column for column in below if column.name]
    if not all(_is_name(column.name) for column in named):
        if len(named) > 1 and any(_heads_numbers(one) or _asks_for_choice(one) for one in named):
            return True
        # A survey's question above its answers, or a document in a class of its own?
        short = [one for one in named if _is_name(one.name) and one.words and len(one.values) >= 20]
        is_odd = any(not _share_of_one_offs(column) for column in short)
        return None if is_odd and len(named) > 1 else False
    if known_names(cells, settings):
        return True
    if any(NUMBER.fullmatch(column.name) for column in named):
        return False
    if any(column.looks_like(NUMBER) for column in named):
        return True
    # A value that never comes again stands out only where other values nearly always do.
    if any(column.values and _share_of_one_offs(column) < 0.1 for column in named if column.words):
        return True
    prose = [column for column in named if column.words >= 3]
    if any(count_words(column.name) > 2 for column in prose):
        return False
    # Above a lone column, a word or two may as well be a short document.
    if prose and len(named) > 1:
        return True
    return None if any(column.values for column in named) else False


def _is_name(cell: str) -> bool:
    return count_words(cell) <= MOST_WORDS_IN_A_NAME and not cell.endswith((".", "!"))


def _is_numbering(cells: Cells) -> bool:
    """Whether these are the names that pandas gives to unnamed columns."""
    numbers = [cell for cell in cells if cell]
    return len(numbers) > 1 and numbers == [str(number) for number in range(len(numbers))]


def _share_of_one_offs(column: Profile) -> float:
    return sum(count == 1 for count in column.counts.values()) / len(column.values)
