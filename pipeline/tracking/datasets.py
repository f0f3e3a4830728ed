"""A run's data as a logged input, which the UI shows in its Dataset column."""

import json
import re

from mlflow.entities import Dataset, DatasetInput, InputTag

from pipeline.corpora.naming import data_name
from pipeline.tracking.store import Store

LONGEST_NAME = 200


def log_data(
    store: Store, run_id: str, params: dict[str, str], tags: dict[str, str], use: str = "training"
) -> Dataset:
    name = data_name(params["data"], params.get("data.name"), params.get("data.path"))
    data = Dataset(name[:LONGEST_NAME], tags["data_digest"], *_source(params, tags))
    context = InputTag("mlflow.data.context", use)
    store.client.log_inputs(run_id, [DatasetInput(data, [context])])
    return data


def _source(params: dict[str, str], tags: dict[str, str]) -> tuple[str, str]:
    files = json.loads(tags.get("data_files", "[]")) or [params.get("data.path")]
    if files[0]:
        return "local", json.dumps({"uri": files[0]})
    if found := re.search(r"https?://[^'\s]+", params.get("data.archive.urls", "")):
        return "http", json.dumps({"url": found[0]})
    return "code", json.dumps({"tags": {"mlflow.source.name": params.get("data._target_", "")}})
