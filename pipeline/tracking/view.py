"""Saved views that make the MLflow UI show the runs as a leaderboard, and the link to one.

The UI starts on its pages for generative models, and its table starts with no metric columns.
A link can name a view or a search, but not both, so each sweep gets a view.
"""

import json
import shlex
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from mlflow.exceptions import MlflowException

from pipeline.evaluation.metrics import METRICS, OVERALL, as_agreement
from pipeline.tracking.address import STORE_FILE, sqlite_file, sqlite_uri
from pipeline.tracking.database import VIEW_TAG, VIEWS
from pipeline.utils.terminal import masked

SWEEP_VIEWS = 50
LOCAL_UI = "http://127.0.0.1:5000"


def experiment_tags() -> dict[str, str]:
    return {
        "mlflow.experimentKind": "custom_model_development",
        "mlflow.note.content": "Model training, top left, shows the runs; Views has a leaderboard.",
        VIEW_TAG: _view("Leaderboard", "", OVERALL[0]),
    }


def save_sweep_view(client: Any, experiment_id: str, sweep: str, metric: str | None) -> str:
    """The query of a link to it. Only with no `metric` to sort by does the UI nest repeats."""
    search, key = f"tags.sweeps LIKE '%{sweep}%'", f"sweep-{sweep}"
    try:
        tags = client.get_experiment(experiment_id).tags
        client.set_experiment_tag(experiment_id, VIEWS + key, _view(sweep, search, metric))
        earlier = sorted(tag for tag in tags if tag.startswith(f"{VIEWS}sweep-"))
        for tag in {*earlier[: 1 - SWEEP_VIEWS]} - {VIEWS + key}:
            client.delete_experiment_tag(experiment_id, tag)
    except MlflowException:  # a shared server need not let us edit the experiment
        return urlencode({"searchFilter": search})
    return f"viewStateShareKey={key}"


def _view(name: str, search: str, metric: str | None) -> str:
    scores = dict.fromkeys(OVERALL, 0.0)
    shown = as_agreement(scores) if metric and metric.startswith("agreement") else scores
    columns = [f"metrics.`{name}`" for name in (*shown, "fit_seconds")]
    state = {
        "searchFilter": search,
        "orderByKey": f"metrics.`{metric}`" if metric else "attributes.start_time",
        "orderByAsc": metric in METRICS and not METRICS[metric].higher_is_better,
        "selectedColumns": columns,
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
