"""A saved view that makes the MLflow UI show the runs as a leaderboard.

The UI starts on its pages for generative models, and its table starts with no metric columns.
"""

import json
import shlex
import time
from pathlib import Path

from pipeline.evaluation.metrics import METRICS, OVERALL
from pipeline.terminal import masked
from pipeline.tracking.address import STORE_FILE, sqlite_file, sqlite_uri

VIEW = "leaderboard"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
LOCAL_UI = "http://127.0.0.1:5000"


def experiment_tags() -> dict[str, str]:
    state = {
        "orderByKey": f"metrics.`{OVERALL[0]}`",
        "orderByAsc": not METRICS[OVERALL[0]].higher_is_better,
        "selectedColumns": [f"metrics.`{name}`" for name in (*OVERALL, "fit_seconds")],
    }
    view = {"name": "Leaderboard", "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    return {
        "mlflow.experimentKind": "custom_model_development",
        "mlflow.note.content": "Model training, top left, shows the runs; Views has a leaderboard.",
        VIEW_TAG: json.dumps(view),
    }


def how_to_view(uri: str, experiment_id: str) -> str:
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW}"
    page = f"/#/experiments/{experiment_id}/runs?{query}"
    if uri.startswith("http"):
        return f"To see the runs, open {masked(uri).replace('***@', '').rstrip('/')}{page}"
    command = "mlflow ui"
    default = Path.cwd() / STORE_FILE
    # MLflow's own default address leaves a folder's odd characters unescaped.
    if sqlite_file(uri) != default or not sqlite_uri(default).endswith(str(default)):
        command += f" --backend-store-uri {shlex.quote(masked(uri))}"
    return f"To see the runs: {command}\nthen open {LOCAL_UI}{page}"
