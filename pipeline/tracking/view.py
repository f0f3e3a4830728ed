"""Saved views that make the MLflow UI show the runs as a leaderboard, and the link to one.

The UI starts on its pages for generative models, and its table starts with no metric columns.
A link can name a view or a search, but not both, so each of a sweep's comparisons gets a view.
"""

import json
import re
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from mlflow.exceptions import MlflowException

from pipeline.evaluation.comparison import Comparison, has_repeats
from pipeline.evaluation.grouping import split_settings
from pipeline.evaluation.metrics import OVERALL, RANKING, as_agreement, metric_name
from pipeline.tracking.address import STORE_FILE, sqlite_file, sqlite_uri
from pipeline.tracking.database import VIEW_TAG, VIEWS
from pipeline.utils.terminal import masked, printable

SWEEP_VIEWS, MOST_PER_SWEEP = 50, 12
MOST_CLASSES, LONGEST_NAME = 10, 120
RUN_NAME = "attributes.`Run Name`"
LOCAL_UI = "http://127.0.0.1:5000"


def experiment_tags() -> dict[str, str]:
    by_data = {
        "aggregateFunction": "max",
        "groupByKeys": [{"mode": "dataset", "groupByData": "dataset"}],
    }
    return {
        "mlflow.experimentKind": "custom_model_development",
        "mlflow.note.content": "Model training, top left, shows the runs; Views has a leaderboard.",
        VIEW_TAG: _view("Leaderboard", "", OVERALL[0], [*RANKING, "fit_seconds"], by_data),
    }


def save_sweep_views(
    client: Any, experiment_id: str, sweep: str, comparisons: Sequence[Comparison]
) -> str:
    """Returns the query of a link to the first. Those of the oldest sweeps make room."""
    search, key = f"tags.sweeps LIKE '%{sweep}%'", f"sweep-{sweep}"
    views = {
        VIEWS + key + f"-{number}" * bool(number): _leaderboard(one, search, len(comparisons) > 1)
        for number, one in enumerate(comparisons[:MOST_PER_SWEEP])
    }
    try:
        tags = client.get_experiment(experiment_id).tags
        for tag, view in views.items():
            client.set_experiment_tag(experiment_id, tag, view)
        earlier = sorted({tag for tag in tags if tag.startswith(f"{VIEWS}sweep-")} - {*views})
        for tag in earlier[: max(len(earlier) + len(views) - SWEEP_VIEWS, 0)]:
            client.delete_experiment_tag(experiment_id, tag)
    except MlflowException:  # a shared server need not let us edit the experiment
        return urlencode({"searchFilter": search})
    return f"viewStateShareKey={key}"


def _leaderboard(comparison: Comparison, search: str, is_one_of_several: bool) -> str:
    """Only when it sorts by time does the UI nest repeats. Their means are logged best last."""
    first, metric = comparison.leader.runs[0], comparison.metric
    if is_one_of_several:
        search += f" AND tags.data_digest = '{first.tags['data_digest']}'"
        for key, value in ({"split": first.params["split"]} | split_settings(first)).items():
            if re.fullmatch(r"[\w.]+", value) and key != "split._target_":
                search += f" AND params.`{key}` = '{value}'"
    repeated = has_repeats(comparison.entries)
    spread = [f"{metric}_{part}" for part in ("sd", "low", "high") if repeated]
    classes = sorted(
        comparison.classes, key=lambda it: -first.metrics.get(f"support/{metric_name(it)}", 0)
    )
    scores = [metric, *spread, "macro_f1", "fit_seconds"]
    scores += [f"f1/{metric_name(name)}" for name in classes[:MOST_CLASSES]]
    shown = dict.fromkeys(scores, 0.0)
    models = ", ".join(dict.fromkeys(entry.runs[0].params["model"] for entry in comparison.entries))
    return _view(
        printable(f"{comparison.title}: {models}")[:LONGEST_NAME],
        search,
        None if repeated else comparison.logged_metric,
        list(as_agreement(shown) if comparison.agreement_with else shown),
    )


def _view(
    name: str, search: str, metric: str | None, shown: list[str], group_by: object = None
) -> str:
    columns = [f"metrics.`{name}`" for name in shown]
    state = {
        "searchFilter": search,
        "orderByKey": f"metrics.`{metric}`" if metric else "attributes.start_time",
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": [RUN_NAME, *columns],
        "columnWidths": {RUN_NAME: 380},
        "groupBy": group_by,
    }
    return json.dumps(
        {"name": name, "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    )


def how_to_view(uri: str, experiment_id: str, query: str) -> str:
    page = f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning&{query}"
    if uri.startswith("http"):
        return f"To see the runs, open {masked(uri).replace('***@', '').rstrip('/')}{page}"
    command = "mlflow ui"
    default = Path.cwd() / STORE_FILE
    # MLflow's own default address leaves a folder's odd characters unescaped.
    if sqlite_file(uri) != default or not sqlite_uri(default).endswith(str(default)):
        command += f" --backend-store-uri {shlex.quote(masked(uri))}"
    return f"To see the runs: {command}\nthen open {LOCAL_UI}{page}"
