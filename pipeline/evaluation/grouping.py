"""Which runs may be compared, which are repeats of one another, and what to call them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import PurePath
from typing import TypeVar

from pipeline.corpora.naming import paths_in
from pipeline.evaluation.run import Run

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

REPEAT_KEYS = {"seed", "split.seed", "split.fold", "model.random_state"}
NO_EFFECT_KEYS = {"n_jobs", "model.n_jobs", "output_dir", "resume", "keep_model", "metric"}
NO_EFFECT_KEYS |= {"data.name"}
_LEARNED_FROM = ("data.unlabelled_path", "data.answers", "data.classes", "data.columns")
SAMPLE_KEYS = ("split.train_size", "split.per_class")


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def distinct_fits(runs: Iterable[Run]) -> list[Run]:
    """Scored runs, with a rerun of the very same fit replacing the older one."""
    scored = [run for run in {run.id: run for run in runs}.values() if run.is_scored]
    newest = {run.tags.get("identity", run.id): run for run in scored}
    return [run for run in scored if newest[run.tags.get("identity", run.id)] is run]


def settings(run: Run) -> dict[str, str]:
    """What the user chose, without what only makes a repeat or is recorded twice."""
    return {
        key: value
        for key, value in run.params.items()
        if key not in REPEAT_KEYS
        and (key not in NO_EFFECT_KEYS or (key == "metric" and _is_steered(run)))
        and not key.startswith(("model.input.", "model.search.", "download."))
    }


def split_settings(run: Run) -> dict[str, str]:
    """A setting that is null equals one that an earlier release did not have."""
    chosen = settings(run).items()
    return {key: value for key, value in chosen if key.startswith("split.") and value != "None"}


def split_protocol(run: Run) -> Hashable:
    """Equal for runs that divide their data in the same way, up to seed and fold."""
    return run.params["split"], frozenset(split_settings(run).items())


def protocol(run: Run) -> Hashable:
    return run.params["data"], run.tags["data_digest"], split_protocol(run)


def variant(run: Run) -> tuple[str, str]:
    return run.params["model"], run.tags["variant"]


def split_of(run: Run) -> str:
    return run.tags["split_digest"]


def scored_set_of(run: Run) -> str:
    """Answers that are missing leave a system with a part of its split's test documents."""
    return split_of(run) + (run.id if run.metrics.get("missing_answers") else "")


def is_multilabel(run: Run) -> bool:
    return run.tags["multilabel"] == "True"


def is_set(run: Run, key: str) -> bool:
    return run.params.get(key, "None") not in ("None", "False")


def is_subsample(run: Run) -> bool:
    """Only some of its training documents kept their labels."""
    return any(is_set(run, key) for key in SAMPLE_KEYS)


def columns_of(run: Run) -> list[str]:
    has_columns = is_set(run, "data.columns") and run.params["data.columns"] != "[]"
    return paths_in(run.params["data.columns"]) if has_columns and not run.answers else []


def apart_from_columns(run: Run) -> dict[str, str]:
    return {key: value for key, value in method_settings(run).items() if key != "data.columns"}


def model_labels(runs: Sequence[Run]) -> list[str]:
    """For one run of each variant: the model, and the settings that tell it from its namesakes."""
    chosen = [method_settings(run) for run in runs]
    with_columns = {run.params["model"] for run in runs if columns_of(run)}
    names = [
        f"{model} text only" if model in with_columns and not columns_of(run) else model
        for run in runs
        for model in [run.params["run" if run.is_evaluation else "model"]]
    ]
    labels = tell_apart(names, chosen)
    # Equal settings and still two variants: the code changed between them.
    commits = [{"commit": run.tags.get("commit", "")[:7]} for run in runs]
    return _numbered(tell_apart(labels, commits))


def split_titles(runs: Sequence[Run]) -> list[str]:
    """For one run of each way to split: its name, and whatever is unusual or tells equals apart."""
    names = []
    for run in runs:
        unusual = [key for key in (*SAMPLE_KEYS, "split.validation") if is_set(run, key)]
        details = [f"{_short(key)}={run.params[key]}" for key in unusual]
        names.append(" ".join([run.params["split"], *details]))
    return tell_apart(names, [split_settings(run) for run in runs])


def protocol_titles(runs: Sequence[Run]) -> list[str]:
    """For one run of each protocol: the data and the split, and whatever tells equals apart."""
    splits = zip(runs, split_titles(runs), strict=True)
    titles = [f"{run.data_name}, {split}" for run, split in splits]
    sources = [{k: v for k, v in settings(run).items() if k.startswith("data.")} for run in runs]
    titles = tell_apart(titles, sources)
    return tell_apart(titles, [{"data": run.tags["data_digest"][:8]} for run in runs])


def tell_apart(names: Sequence[str], details: Sequence[dict[str, str]]) -> list[str]:
    """Each name, followed by the details in which the bearers of that name differ."""
    labels = list(names)
    for namesakes in group_by(range(len(names)), names.__getitem__).values():
        for key in sorted({key for index in namesakes for key in details[index]}):
            values = [details[index].get(key) for index in namesakes]
            if len(set(values)) > 1:
                for index, value in zip(namesakes, _without_folders(values), strict=True):
                    labels[index] += f" {_short(key)}={value}" if value else ""
    return labels


def _without_folders(values: list[str | None]) -> list[str | None]:
    """Paths by as few of their last names as tell them apart. A label goes into a model's card."""
    paths = {it: PurePath(it).parts for it in values if it and PurePath(it).is_absolute()}
    for kept in range(1, max(map(len, paths.values()), default=0)):
        short = ["/".join(paths[it][-kept:]) if it in paths else it for it in values]
        if len(set(short)) == len(set(values)):
            return short
    return values


def _is_steered(run: Run) -> bool:
    """Whether its metric can have changed its answers."""
    return is_set(run, "tune") or "chosen/decision_rule" in run.tags


def method_settings(run: Run) -> dict[str, str]:
    chosen = settings(run).items()
    return {
        key: value
        for key, value in chosen
        if key.partition(".")[0] not in ("data", "split") or key in _LEARNED_FROM
    }


def _short(key: str) -> str:
    return key.partition(".")[2] or key


def _numbered(labels: list[str]) -> list[str]:
    total, seen = Counter(labels), Counter[str]()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(f"{label} ({seen[label]})" if total[label] > 1 else label)
    return numbered
