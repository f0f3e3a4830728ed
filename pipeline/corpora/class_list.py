"""What the classes are: their names, descriptions and parents, and other labels that mean them."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ClassList:
    names: list[str] = field(default_factory=list)
    # Each of these is by class, and lacks the classes that have none.
    descriptions: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)
    also: dict[str, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def meanings(self) -> dict[str, str]:
        """The class that each name, and each other label, stands for."""
        others = {label: name for name, labels in self.also.items() for label in labels}
        return others | {name: name for name in self.names}

    def parents_of(self, labels: Iterable[str]) -> list[str]:
        """A class without a parent is its own."""
        return sorted({self.parents.get(label, label) for label in labels})
