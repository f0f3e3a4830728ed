"""What a model took from the unlabelled documents that it was offered."""

from dataclasses import dataclass


@dataclass
class Lesson:
    documents: int = 0  # distinct unlabelled texts
    read: int = 0  # a slow encoder reads only some
    used: int = 0  # trained on, with guessed labels
    trust: float = 0.0  # from 0 to 1
    gain: float = 0.0  # of the guesses over the plain model's answers, on held-out labels
    held_out: int = 0  # labels
    class_names: int = 0  # that served as examples

    @property
    def chosen(self) -> dict[str, str]:
        return {f"pool_{name}": f"{round(value, 3)}" for name, value in vars(self).items()}

    def in_words(self) -> str:
        if not self.documents:
            return (
                "There are no unlabelled texts, so it learns from the labels alone. Give some with "
                "data.unlabelled_path, or hide labels with split.per_class."
            )
        pool = f"Unlabelled documents: {self.documents:,}."
        if self.read < self.documents:
            pool += (
                f" This encoder is slow, so it read {self.read:,}; set model.encoder to read all."
            )
        names = f", helped by {self.class_names:,} class names," * bool(self.class_names)
        evidence = (
            f"On {self.held_out:,} held-out labels, their guesses{names} scored "
            f"{100 * self.gain:+.1f} points against the plain model."
            if self.held_out
            else "No label could be held out to check their guesses."
        )
        outcome = f"the surest {self.used:,}" if self.used else "none of them"
        return f"{pool} {evidence} Trust in them is {self.trust:.0%}, so it learns from {outcome}."
