"""What the runs of earlier releases lack, derived from what they have."""

from typing import Any

import yaml

from pipeline.evaluation.run import Run


def derived_spec(run: Run) -> dict[str, Any]:
    """Before format 3 a run saved no spec, but its settled settings, and tuned values as tags."""
    values = yaml.safe_load(run.artifact("config.yaml").read_bytes())
    values["tokenizer"].setdefault("emoji", False)  # as format 1 tokenized
    values["tokenizer"]["fold"] = "lower"
    _read_as_then(values["model"])
    values["split"]["by_time"] = values["split"]["_target_"].endswith(".by_time")
    if values["data"]["_target_"].endswith(".read_files"):
        values["data"]["empty_labels"] = "unlabelled"  # as `[]` was read then
    values["choices"] = {key: run.params[key] for key in ("model", "data", "split")}
    values["tuned"] = {}
    search = values["model"].get("search") if values["tune"] else None
    for key, space in (search or {}).items():
        text = run.tags.get(f"chosen/{key}")
        if space and text is not None and (found := _spelled(text, space)):
            values["tuned"][key] = found[0]
    values["model"] |= values["tuned"]
    return values


def _read_as_then(model: dict[str, Any]) -> None:
    """An encoder read a text's opening, and a stack's members only put words in lower case."""
    if not model["_target_"].startswith("pipeline."):
        return
    if "max_tokens" in model:
        model["windows"] = 1
    for member in (model.get("members") or {}).values():
        view = (member or {}).get("input") or {}
        if view.get("weighting") == "embeddings":
            view["windows"] = 1
        elif view.get("weighting") == "ngrams":
            view["fold"] = "lower"
        elif view and view.get("weighting") != "documents":
            view["tokenizer"] = view.get("tokenizer", {}) | {"fold": "lower"}


def _spelled(text: str, space: dict[str, Any]) -> list[Any]:
    """The values of a search space that a tag may stand for. The space knows their types."""
    if "choices" in space:
        # config.yaml wrote an infinite choice as null.
        infinite = [float(text)] if text in ("inf", "-inf") else []
        return [value for value in space["choices"] if str(value) == text] or infinite
    return [int(text) if text.lstrip("-").isdecimal() else float(text)]


def upgrade_record(fields: dict[str, Any]) -> dict[str, Any]:
    """A result that waits on disk. In format 1, a trial had one score."""
    for trial in fields["trials"]:
        if "score" in trial:
            trial["scores"] = {"micro_f1": trial.pop("score")}
    return fields
