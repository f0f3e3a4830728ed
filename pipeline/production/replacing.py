"""What `ship` may replace: an earlier model for the same job, unless that one is far better."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.provenance import Provenance
from pipeline.corpora.document import Corpus
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError
from pipeline.evaluation.drift import is_large_fall
from pipeline.persistence.state import load_attributes
from pipeline.persistence.storage import verify_classifier
from pipeline.report import wording
from pipeline.utils.digests import digest
from pipeline.utils.disk import is_as_sealed, scraps_of
from pipeline.utils.terminal import say

CARD = "MODEL_CARD.md"
LEAST_SHARED = 0.5  # of the smaller set of training texts, for two sets to be the same data


class Incumbent:
    """A model that is in the way of a new one. None of its code is loaded."""

    def __init__(self, classifier: Path, name: str, remedy: str) -> None:
        verify_classifier(classifier)
        wanted = ["classes", "provenance", "abstention", "recall"]
        found = load_attributes(classifier / "main", wanted)
        self.classes: list[str] = found["classes"]
        self.provenance: Provenance | None = found.get("provenance")
        self.abstention, self.recall = found.get("abstention"), found.get("recall")
        self.name, self.remedy = name, remedy

    def check_job(self, training: Corpus) -> None:
        """Refuses documents with other classes, or that are mostly other documents."""
        if others := sorted({*self.classes} ^ {*training.all_classes}):
            raise self._kept(f"is a model for other classes: only one has {listing(others, 5)}")
        if self.provenance:
            texts = set(training.contents)
            shared = self.provenance.trained_on(texts).sum()
            if shared < LEAST_SHARED * min(len(self.provenance.text_hashes), len(texts)):
                raise self._kept(f"is a model of other data: {shared:,} of its texts are in these")

    def check_score(self, classifier: Classifier) -> None:
        """Refuses a model whose expected score is lower by much, and by more than chance."""
        if self.abstention and not classifier.abstention:
            say(f"{self.name} abstained for {self.abstention.purpose}. This won't.")
        if self.recall and not classifier.recall:
            say(f"{self.name} was shipped for {self.recall.purpose}. This won't promise that.")
        assert classifier.provenance
        if not (self.provenance and self.provenance.expected):
            return
        if self.provenance.labelled_by and not classifier.provenance.labelled_by:
            return  # its agreement with another system is no score to live up to
        if not classifier.provenance.expected or (
            classifier.provenance.labelled_by and not self.provenance.labelled_by
        ):
            raise self._kept("was measured on labels, and the new model has none")
        if classifier.recall and classifier.recall.purpose != (self.recall and self.recall.purpose):
            return  # a new target is meant to cost some accuracy
        metric = classifier.provenance.expected["metric"]
        before = self.provenance.expected["scores"][metric]
        now = classifier.provenance.expected["scores"][metric]
        if is_large_fall(before, now):
            raise self._kept(
                f"has an expected {wording.metric_title(metric)} of {wording.percent(before[0])}, "
                f"and the new model only {wording.percent(now[0])}, so check the labels"
            )

    def _kept(self, reason: str) -> PipelineError:
        return PipelineError(f"Nothing was shipped, because {self.name} {reason}. {self.remedy}")


def incumbent_in(folder: Path) -> Incumbent | None:
    """Refuses a folder that holds anything but a shipped model."""
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if folder == Path.cwd() or not (is_free or ((folder / CARD).exists() and is_as_sealed(folder))):
        raise PipelineError(
            f"output={folder} is in use: it is not a shipped model as it was written. Name another "
            "folder, or move this one away."
        )
    remedy = "Name another output, or move that folder away first."
    return None if is_free else Incumbent(folder / "classifier", folder.name, remedy)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Refuses while another process ships to the folder. Clears what a killed one left there."""
    lock = FileLock(user_state_path("topicbench") / "shipping" / digest(folder), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise PipelineError(
            f"Another ship is writing {folder}. Wait for it, or name another output."
        ) from None
    except OSError:  # a read-only home is no reason not to ship
        pass
    try:
        for scrap in scraps_of(folder):
            shutil.rmtree(scrap, ignore_errors=True)
        yield
    finally:
        lock.release()
