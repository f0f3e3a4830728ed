"""Which columns hold the text, where neither the user nor the training file has said."""

from pipeline.corpora.files import names
from pipeline.corpora.files.options import FileOptions
from pipeline.corpora.files.profile import Profile, ambiguous
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError

# A column with this many times the words of another is plainly the text, and the other is not.
FAR_LONGER = 3


def guess_text(columns: list[Profile], has_names: bool, settings: FileOptions) -> list[str]:
    if len(columns) == 1 and not names.is_called(columns[0].name, names.LABEL):
        return [columns[0].name]
    free = _without_replies(_without_overflow(list(filter(_could_be_text, columns))), settings)
    worded = [column for column in free if column.words]
    longest = max((column.words for column in worded), default=0)
    # Long labels and stock replies repeat; so may texts, but then nothing else is near as long.
    varied = [one for one in worded if one.is_varied and one.words * FAR_LONGER > longest]
    prose = varied or worded
    if not has_names and prose:
        return _unnamed_text(prose, worded, settings)

    titles = [one for one in worded if names.mentions(one.name, names.TITLE) and _is_title(one)]
    bodies = _named_body([one for one in free if one not in titles], prose)
    bodies = bodies or _longest([one for one in prose if one not in titles and one.words >= 3])
    if not bodies:
        bodies, titles = _longest(titles or prose), []
    if not bodies:
        raise PipelineError(
            f"no column holds text; the columns are {listing(one.name for one in columns)}. "
            f"Name one with {settings.key('text')}."
        )
    if len(bodies) > 1:
        raise ambiguous("text", bodies, settings)
    titles.sort(key=lambda one: not names.is_called(one.name, names.TITLE))
    return [column.name for column in titles[:1] + bodies]


def _could_be_text(column: Profile) -> bool:
    if column.name.startswith(names.ANNOTATED) or column.is_nested:
        return False
    # A form's question may mention a topic and still ask for a text.
    is_answer = len(column.name.split()) > 4 and _is_prose(column)
    return is_answer or not (names.is_id(column.name) or names.mentions(column.name, names.LABEL))


def _is_prose(column: Profile, words: float = 3) -> bool:
    return column.is_varied and column.words >= words


def _without_overflow(columns: list[Profile]) -> list[Profile]:
    rows = max((len(column.values) for column in columns if _is_prose(column)), default=0)
    return [
        column
        for column in columns
        if names.mentions(column.name, names.BODY | names.TITLE) or not column.is_nearly_empty(rows)
    ]


def _without_replies(columns: list[Profile], settings: FileOptions) -> list[Profile]:
    """A reply is often the longest text in a row. Beside a plainly named text it is no rival."""
    replies = [one for one in columns if _says(one, names.REPLY) and one.words >= 3]
    rows = max((len(one.values) for one in replies), default=0)
    rest = [one for one in columns if one not in replies and 4 * len(one.values) > rows]
    for one in rest:
        is_plain = names.is_called(one.name, names.BODY) or names.mentions(one.name, names.TEXT)
        if is_plain and _is_prose(one, 1) and not _says(one, {"question"}):
            return [column for column in columns if column not in replies]
    # A "response" or an "answer" is as often the text itself, as in a survey.
    is_sure = any(_says(one, {"reply", "replies"}) for one in replies)
    rivals = [one for one in rest if _is_prose(one, 2 if is_sure else 4)]
    rivals = [one for one in rivals if is_sure or not names.mentions(one.name, names.TITLE)]
    rivals = [one for one in rivals if not _says(one, {"name", "author", "question"})]
    longest = max((one.words for one in rivals), default=0)
    if rivals and (long := [one for one in replies if one.words * FAR_LONGER > longest]):
        raise ambiguous("text", rivals + long, settings)
    return columns


def _says(column: Profile, known: frozenset[str] | set[str]) -> bool:
    """Anywhere in its path, as reply.text does."""
    return any(not known.isdisjoint(names.words(part)) for part in column.name.split("."))


def _is_title(column: Profile) -> bool:
    """A "subject" may as well be a school subject, and a "job title" is no document's."""
    if names.is_called(column.name, {"title", "headline"}):
        return True
    return column.is_varied or (column.words >= 2 and names.words(column.name)[0] != "job")


def _named_body(columns: list[Profile], prose: list[Profile]) -> list[Profile]:
    named = [one for one in columns if names.mentions(one.name, names.BODY)]
    if plain := [one for one in named if names.is_called(one.name, {"text"})]:
        return [one for one in plain if "." not in one.name] or plain
    named = [one for one in named if one.words or not one.values or not prose]
    named = _longest([one for one in named if one in prose] or named)
    if len(named) != 1:
        return named
    # A name is not enough where another column, such as an unknown "Anliegen", has the words.
    body = named[0]
    rivals = [one for one in prose if one in columns and _is_prose(one)]
    return named + [one for one in rivals if one.words > FAR_LONGER * body.words]


def _unnamed_text(prose: list[Profile], worded: list[Profile], settings: FileOptions) -> list[str]:
    """Without names, every column of sentences is text, and a shorter one before it a title."""
    sentences = [one for one in worded if _is_prose(one, 1.5)]
    body = max(prose, key=lambda one: (one.words, one.variety))
    if body.words < 1.5 and sum(one.is_varied for one in prose) > 1:
        raise ambiguous("text", prose, settings)
    return [one.name for one in worded if one is body or one in sentences]


def _longest(columns: list[Profile]) -> list[Profile]:
    """Those that no other is far longer than."""
    most = max((column.words for column in columns), default=0)
    return [one for one in columns if one.words * FAR_LONGER > most or not most]
