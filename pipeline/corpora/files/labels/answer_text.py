"""Which classes an answer names, whether it is a bare label, JSON, a list or a sentence."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import regex

from pipeline.corpora.files import names
from pipeline.corpora.files.formats.annotations import printed
from pipeline.splitting.near_copies import UNSPACED_RANGES

Words = tuple[str, ...]

LONGEST = 20_000  # characters that are read of an answer, from its end if it is longer
MISSING = frozenset({"", "nan", "null", "n/a", "#n/a", "<na>"})  # as exports spell an empty cell
NO_CLASS = frozenset({"none", "nothing", "neither"})
NEGATIONS = frozenset({"not", "no", "t", "never", "nor", "neither", "cannot", "without", "than"})
NEGATIONS |= {"nicht", "kein", "keine", "pas", "non", "não", "niet", "не", "нет", "不", "非"}
# What may stand between the classes of a list, and after them.
FILLER = frozenset({"and", "or", "also", "both", "possibly", "of", "the", "these", "above"})
ANSWER_KEYS = names.LABEL | {"answer", "answers", "prediction", "classification", "result"}

_WORD = regex.compile(
    rf"[{UNSPACED_RANGES}]|(?<![\w.])[-+]\d+(?:\.\d+)?|\d+(?:\.\d+)?|\p{{So}}|&"
    rf"|(?:(?![{UNSPACED_RANGES}])[\p{{L}}\p{{M}}])+(?:\++|#)?"
)
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_UNSPACED = regex.compile(f"[{UNSPACED_RANGES}]")
_THINKING = regex.compile(r"(?s)^.*</think(?:ing)?>")
_HEADING = r"(?:final |correct |predicted )?(?:answer|labels?|class(?:es)?|categor(?:y|ies)|intent)"
_HEADED = regex.compile(rf"(?im)(?:^|[.!?] )[ *#>-]*{_HEADING}[ *]*[:=][ *]*(\S.*)")
_BULLET = regex.compile(r"(?m)^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(?=\S)")
_ASIDE = regex.compile(r"[.!?。](?:\s|$)|[:(]| [-–—] |,? (?:as|because|since) ")
# As in "Billing: no", where an answer goes through every class.
_DENIED = regex.compile(
    r"(?i)[:–—-] *(?:no|false|n/a)[.,]|\bnot (?:\w+ )?(?:relevant|applicable|apply)\b"
)
_CLAUSE_END = regex.compile(r"[,;:.!?\n，。]")


class How(StrEnum):
    EXACT = "name a class exactly"
    RESPELLED = "differ in case, spaces or punctuation"
    JSON = "are JSON"
    PROSE = "are lists or sentences"
    NO_MATCH = "name no class"
    AMBIGUOUS = "are ambiguous"
    MISSING = "are missing"


class Reading(NamedTuple):
    how: How
    labels: tuple[str, ...] = ()

    @property
    def is_valid(self) -> bool:
        return self.how not in (How.NO_MATCH, How.AMBIGUOUS, How.MISSING)


class _Scan(NamedTuple):
    mentions: list[set[str]]  # several classes, where their names differ only in punctuation
    rest: list[str]  # the other words


def words_of(text: str) -> Words:
    return tuple(word for word, _, _ in _words(_spaced(text)))


class AnswerReader:
    """`meanings` gives the class for each label. A near miss is never taken for a class."""

    def __init__(self, meanings: Mapping[str, str], multilabel: bool) -> None:
        self.meanings, self.multilabel = meanings, multilabel
        self._by_words = defaultdict[Words, set[str]](set)
        for label, name in meanings.items():
            # "PayPal" is split at its hump, and "paypal" must still match.
            for words in {words_of(label), words_of(label.lower())} - {()}:
                self._by_words[words].add(name)
        self._longest = max(map(len, self._by_words), default=0)

    def read(self, text: str) -> Reading:
        text = text.strip()
        if text in self.meanings:
            return Reading(How.EXACT, (self.meanings[text],))
        if text.casefold() in MISSING and words_of(text) not in self._by_words:
            return Reading(How.MISSING)
        text = _THINKING.sub("", text[-LONGEST:]).strip()
        for label in (text.strip("\"'`*“”„‘’«». "), text.strip("\"'`")):
            if label in self.meanings:
                return Reading(How.RESPELLED, (self.meanings[label],))
        if all(part in self.meanings for part in text.split("|")):
            return self._decided(How.PROSE, [{self.meanings[part]} for part in text.split("|")])
        if (values := json_values(text)) is not None:
            return self._from_values(values)
        if found := self._by_words.get(words_of(text)):
            return self._decided(How.RESPELLED, [found])
        return self._from_prose(text)

    def listed_in(self, text: str) -> set[str] | None:
        """The classes, if the text is nothing but a list of them."""
        scan = self._scan("\n".join(json_values(text) or [text]))
        return set().union(*scan.mentions) if _is_list(scan) and "or" not in scan.rest else None

    def _from_values(self, values: list[str]) -> Reading:
        if not values:
            return Reading(How.JSON if self.multilabel else How.NO_MATCH)
        found = [it for value in values if (it := self.read(value)).how is not How.MISSING]
        if any(it.how is How.AMBIGUOUS for it in found):
            return Reading(How.AMBIGUOUS)
        if not (valid := [it for it in found if it.is_valid]):
            return Reading(How.NO_MATCH)
        # A bare name counts for more than one in the reasons that come with it.
        valid = [it for it in valid if it.how is not How.PROSE] or valid
        return self._decided(How.JSON, [{label} for it in valid for label in it.labels])

    def _from_prose(self, text: str) -> Reading:
        """A list that opens the answer, or follows "Answer:", stands. Its reasons are not read."""
        text = _BULLET.sub("", text)
        for part in [*_HEADED.findall(text)[-1:], text]:
            lists = list(self._opening_lists(part))
            if lists:
                return self._from_scans(lists)
        paragraphs = regex.split(r"\n\s*\n", text) if self.multilabel else [text]
        scans = [self._scan(paragraph) for paragraph in paragraphs]
        if found := next((scan for scan in scans if scan.mentions), None):
            return self._from_scans([found])
        says_none = self.multilabel and not NO_CLASS.isdisjoint(scans[0].rest)
        return Reading(How.PROSE if says_none else How.NO_MATCH)

    def _opening_lists(self, text: str) -> Iterator[_Scan]:
        for line in filter(str.strip, text.splitlines()):
            scans = (self._scan(part) for part in (line, _ASIDE.split(line, maxsplit=1)[0]))
            if (scan := next(filter(_is_list, scans), None)) is None:
                return
            yield _Scan([], []) if _DENIED.search(line.partition(". ")[0] + ".") else scan

    def _from_scans(self, scans: list[_Scan]) -> Reading:
        mentions = [found for scan in scans for found in scan.mentions]
        if any(_is_list(scan) and "or" in scan.rest for scan in scans):
            return Reading(How.AMBIGUOUS)
        return self._decided(How.PROSE, mentions)

    def _decided(self, how: How, mentions: list[set[str]]) -> Reading:
        labels = tuple(sorted(set().union(*mentions)))
        if any(len(found) > 1 for found in mentions) or (len(labels) > 1 and not self.multilabel):
            return Reading(How.AMBIGUOUS)
        return Reading(how, labels) if labels or self.multilabel else Reading(How.NO_MATCH)

    def _scan(self, text: str) -> _Scan:
        """The longest name wins, and one that follows a "not" in its clause is no mention."""
        text = _spaced(text)
        words, scan = list(_words(text)), _Scan([], [])
        at, is_negated = 0, False
        while at < len(words):
            if at and _CLAUSE_END.search(text, words[at - 1][2], words[at][1]):
                is_negated = False
            if length := self._name_at(text, words, at):
                key = tuple(word for word, _, _ in words[at : at + length])
                if not is_negated:
                    scan.mentions.append(self._by_words[key])
            else:
                word = words[at][0]
                is_negated = word in NEGATIONS or (is_negated and word != "but")
                scan.rest.append(word)
            at += length or 1
        return scan

    def _name_at(self, text: str, words: list[tuple[str, int, int]], at: int) -> int:
        """Its number of words. It may not be a part of a longer name that the answer made up."""

        def is_glued(left: int) -> bool:
            if not 0 <= left < len(words) - 1:
                return False
            gap = text[words[left][2] : words[left + 1][1]]
            return gap in ("_", "-", "\0") or (not gap and not _UNSPACED.match(words[left][0]))

        for length in range(min(self._longest, len(words) - at), 0, -1):
            key = tuple(word for word, _, _ in words[at : at + length])
            if key in self._by_words and not (is_glued(at - 1) or is_glued(at + length - 1)):
                # The article is no class "A", nor the pronoun a class "I".
                is_common_word = key in (("a",), ("i",)) and at < len(words) - 1
                if not is_common_word or text[words[at][2]] != " ":
                    return length
        return 0


def json_values(text: str) -> list[str] | None:
    """What an answer in JSON, or in Python's notation, gives as its labels. None for other text."""
    bare = text.strip("`").removeprefix("json").strip()
    value = printed(bare if bare[:1] == "[" else bare[bare.find("{") : bare.rfind("}") + 1])
    return list(_values(value)) if isinstance(value, dict | list) else None


def _values(value: Any, depth: int = 0) -> Iterator[str]:
    if depth > 10:
        return
    parts: Iterable[Any] = ()
    if isinstance(value, dict):
        named = [it for key, it in value.items() if _is_answer_key(str(key))]
        if not named and value and all(isinstance(it, bool) for it in value.values()):
            yield from (str(key) for key, it in value.items() if it)
        parts = named or [it for it in value.values() if isinstance(it, str | list | dict)]
    elif isinstance(value, list):
        parts = value
    elif value is not None:
        yield str(value).lower() if isinstance(value, bool) else str(value)
    for part in parts:
        yield from _values(part, depth + 1)


def _is_answer_key(key: str) -> bool:
    """Not `label_confidence`, `answer_reason` or `alternative_label`."""
    *before, last = names.words(key) or ("",)
    last = before.pop() if last == "name" and before else last
    return last in ANSWER_KEYS and set(before) <= {"final", "predicted", "best", "main", "primary"}


def _is_list(scan: _Scan) -> bool:
    says_none = not NO_CLASS.isdisjoint(scan.rest)
    return bool(scan.mentions or says_none) and FILLER.union(NO_CLASS).issuperset(scan.rest)


def _spaced(text: str) -> str:
    """With a mark at each hump of camelCase."""
    return _HUMP.sub("\0", unicodedata.normalize("NFKC", text))


def _words(text: str) -> Iterator[tuple[str, int, int]]:
    for found in _WORD.finditer(text):
        word = regex.sub(r"(?<=\d)\.0+$", "", found[0].casefold())  # pandas writes 1.0 for 1
        yield "and" if word == "&" else word, found.start(), found.end()
