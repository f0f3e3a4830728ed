"""MLflow's way into a logged model. A copy of this file travels with each one."""

import sys
from pathlib import Path
from typing import Any


def _load_pyfunc(classifier: str) -> Any:
    # Last on the path: an installed topicbench wins over the copy that came with the model.
    sys.path.append(str(Path(classifier).parent / "bundled"))
    from pipeline.tracking.serving import ServedClassifier

    return ServedClassifier(Path(classifier))
