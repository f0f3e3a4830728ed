"""Whose a document is: its group, and the columns that look like one."""

import re
from collections.abc import Iterable

from pipeline.corpora.files import names
from pipeline.corpora.files.profile import DATE, Profile
from pipeline.corpora.files.table import Row

FEWEST_GROUPS = 5
_KEY = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w-]+|\S+@\S+")


def group_key(row: Row, column: str) -> str:
    """Equal for Ann and ann, and for 12 and the 12.0 that pandas writes in a column with gaps."""
    return re.sub(r"^(\d+)\.0$", r"\1", row.known(column).casefold())


def likely_groups(columns: Iterable[Profile], classes: int) -> list[str]:
    """Those that look like a customer, a thread or the like, and not like a second label."""

    def is_likely(column: Profile) -> bool:
        distinct, name = len(column.counts), column.name
        if distinct < FEWEST_GROUPS or column.is_nested or column.words > 4:
            return False
        if names.mentions(name, names.LABEL | names.ANNOTATOR | names.REPLY | names.MEASURE):
            return False
        if names.mentions(name, names.GROUP):
            is_key = names.is_id(name) or names.words(name)[-1] in names.GROUP | {"name"}
            if is_key or column.variety > 0.1:
                return not column.looks_like(DATE)
        # Ids that never repeat within a file are its row numbers, whatever the test file holds.
        is_coded = names.is_id(name) or (column.variety > 0.1 and column.looks_like(_KEY))
        return is_coded and classes < distinct < len(column.values)

    return [column.name for column in columns if is_likely(column)]
