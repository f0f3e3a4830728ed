"""`data.answers`: another system's answers, read as classes. They are never a person's labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import cache

import regex

from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Answer, Corpus, Document
from pipeline.corpora.files.labels import answer_text
from pipeline.corpora.files.labels.answer_text import AnswerReader, How, Reading, words_of
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError

SHOWN, SHOWN_LENGTH = 3, 60
# Where the answers alone tell the classes, a class needs this many, and this part of a usual one's.
FEWEST_FOR_A_CLASS, LEAST_OF_USUAL = 3, 0.1
MOST_WORDS_IN_A_CLASS = 10
SEVERAL = 0.05  # the share of answers that list several classes, from which documents may have them
_REFUSALS = {"i", "sorry", "unknown", "unsure", "unclear", "error", "cannot", "none", "undefined"}
_SENTENCE_WORDS = {"the", "it", "this", "that", "is", "s", "answer", "label", "class", "category"}


def with_answers(corpus: Corpus) -> Corpus:
    """With each answer read. If no document has a label, the first column's answers stand in."""
    documents, notes = corpus.documents + corpus.unlabelled, list(corpus.notes)
    if not corpus.documents:
        corpus = _with_shape_of_answers(corpus, notes)
    reader = AnswerReader(meanings_for(corpus.class_list, corpus.all_classes), corpus.multilabel)
    read = cache(reader.read)
    for number, column in enumerate(corpus.answer_columns):
        texts = Counter(document.answers[number].text for document in documents)
        notes += account(column, {text: (read(text), count) for text, count in texts.items()})
    documents = [read_answers(document, read) for document in documents]
    count = len(corpus.documents)
    corpus = replace(corpus, documents=documents[:count], unlabelled=documents[count:], notes=notes)
    return corpus if count else _labelled_by_answers(corpus)


def meanings_for(listed: ClassList, classes: Sequence[str]) -> dict[str, str]:
    """An answer may also repeat a class's description."""
    described = Counter(listed.descriptions.values())
    by_description = {it: name for name, it in listed.descriptions.items() if described[it] == 1}
    return by_description | listed.meanings | {name: name for name in classes}


def read_answers(document: Document, read: Callable[[str], Reading]) -> Document:
    answers = []
    for answer in document.answers:
        found = read(answer.text)
        text = "" if found.how is How.MISSING else answer.text
        answers.append(Answer(text, found.labels if found.is_valid else None))
    return replace(document, answers=tuple(answers))


def answer_cells(
    columns: Sequence[str], documents: Sequence[Document], taken: Container[str]
) -> dict[str, list[str]]:
    """The answers as they were written, for a table that already has the columns `taken`."""
    return {
        f"answers/{name}" if name in taken else name: [one.answers[at].text for one in documents]
        for at, name in enumerate(columns)
    }


def account(column: str, readings: dict[str, tuple[Reading, int]]) -> Iterator[str]:
    """Every way in which an answer was read, with how many were, and the commonest."""
    kinds = defaultdict[How, Counter[str]](Counter)
    for text, (found, count) in readings.items():
        kinds[found.how][text] = count
    yield f"answers in {column}: {kinds[How.EXACT].total():,} {How.EXACT}"
    for how in (How.RESPELLED, How.JSON, How.PROSE, How.NO_MATCH, How.AMBIGUOUS):
        shown = []
        for text, count in kinds[how].most_common(SHOWN):
            found = readings[text][0]
            meaning = f" as {listing(found.labels, 3) or 'no class'}" if found.is_valid else ""
            shown.append(f"{_excerpt(text)!r}{meaning} ({count:,})")
        if shown:
            fate = ", and count as wrong" if how in (How.NO_MATCH, How.AMBIGUOUS) else ""
            yield f"  {kinds[how].total():,} {how}{fate}: {', '.join(shown)}"
    if missing := kinds[How.MISSING].total():
        yield f"  {missing:,} {How.MISSING}, and count as neither right nor wrong"


def _excerpt(text: str) -> str:
    text = " ".join(text[: 10 * SHOWN_LENGTH].split())
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}…"


def _with_shape_of_answers(corpus: Corpus, notes: list[str]) -> Corpus:
    """With no label to tell them: the classes, and whether a document may have several."""
    texts, listed = Counter(one.answers[0].text for one in corpus.unlabelled), corpus.class_list
    if not listed:
        listed = ClassList(_common_answers(texts))
        if len(listed.names) < 2:
            raise PipelineError(
                f"No document has a label, and the answers in {corpus.answer_columns[0]} are not "
                "plainly the names of classes. List the classes in a file, and set data.classes."
            )
        notes.append(
            f"No label tells the classes, so they are the {len(listed.names):,} common answers: "
            f"{listing(listed.names, 30)}. If those are not your classes, set data.classes."
        )
    reader = AnswerReader(listed.meanings, multilabel=True)
    several = sum(count for text, count in texts.items() if len(reader.listed_in(text) or ()) > 1)
    multilabel = several >= SEVERAL * max(texts.total() - texts[""], 1)
    return replace(corpus, class_list=listed, multilabel=multilabel)


def _common_answers(texts: Counter[str]) -> list[str]:
    """The short ones, in their commonest spelling, apart from refusals and lists of others."""
    spellings = defaultdict[tuple[str, ...], Counter[str]](Counter)
    for text, count in texts.items():
        values = answer_text.json_values(text[: answer_text.LONGEST])
        for value in regex.split(r"[|;\n]", text) if values is None else values:
            name = regex.sub(r"^[-*•] ", "", value.strip()).strip("\"'`*“”‘’. ")
            if _may_be_a_class(name):
                spellings[words_of(name)][name] += count
    sizes = sorted(each.total() for each in spellings.values() for _ in range(each.total()))
    usual = sizes[len(sizes) // 2] if sizes else 0
    # A large class must not make the small ones look like slips.
    least = max(FEWEST_FOR_A_CLASS, min(LEAST_OF_USUAL * usual, 0.005 * len(sizes)))
    classes: dict[str, str] = {}
    for words in sorted(spellings, key=len):
        name = spellings[words].most_common(1)[0][0]
        if spellings[words].total() >= least:
            others = AnswerReader(classes, multilabel=True)
            if others.listed_in(name) is None and not _is_sentence_about(name, others):
                classes[name] = name
    return sorted(classes)


def _may_be_a_class(name: str) -> bool:
    words = words_of(name[:200])
    if not 0 < len(words) <= MOST_WORDS_IN_A_CLASS or name.casefold() in answer_text.MISSING:
        return False
    is_sentence = len(name.split()) > 2 and words[0] in _SENTENCE_WORDS
    is_refusal = words[0] in _REFUSALS and (len(words) == 1 or " " in name)
    return not (is_sentence or is_refusal or words[:2] in (("not", "sure"), ("no", "idea")))


def _is_sentence_about(name: str, others: AnswerReader) -> bool:
    """Such as "Label: billing", and unlike "very positive"."""
    found = others.read(name)
    is_framed = len(name.split()) > 3 or not {*_SENTENCE_WORDS, "or"}.isdisjoint(words_of(name))
    return found.how is not How.NO_MATCH and is_framed and " " in name


def _labelled_by_answers(corpus: Corpus) -> Corpus:
    column = corpus.answer_columns[0]
    given = [(one, one.answers[0].labels) for one in corpus.unlabelled]
    documents = [replace(one, labels=labels) for one, labels in given if labels is not None]
    if len({document.labels for document in documents}) < 2:
        raise PipelineError(
            f"No document has a label, and the answers in {column} name fewer than two of the "
            f"classes ({listing(corpus.class_list.names)}). Check data.answers and data.classes."
        )
    note = (
        f"No document has a person's label, so every score is agreement with {column}, and not "
        "accuracy: a model that copies its mistakes agrees with it."
    )
    return replace(
        corpus,
        documents=documents,
        unlabelled=[one for one, labels in given if labels is None and one.side != "test"],
        labelled_by=column,
        notes=[*corpus.notes, note],
    )
