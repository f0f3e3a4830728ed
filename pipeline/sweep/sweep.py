"""What all of a sweep's jobs share, and what each reports back."""

import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pipeline.config.plan import Plan
from pipeline.tracking.address import tracking_uri


@dataclass(frozen=True)
class Sweep:
    id: str
    uri: str  # the tracking store
    folder: Path  # for plots and logs
    jobs: int

    @classmethod
    def of(cls, plan: Plan, root: Path | None = None) -> "Sweep":
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        folder = (root or plan.jobs[0].settings.output_dir / "sweeps") / name
        return cls(name, tracking_uri(), folder, len(plan.jobs))


@dataclass(frozen=True)
class Outcome:
    name: str
    run_id: str | None = None
    results: str | None = None  # their folder, if the job got that far
    error: str | None = None
