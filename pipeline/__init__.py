"""Find out which text classifier is better, by how much, and whether to believe it."""

from pipeline.api import audit, evaluate, init, load_model, run, ship, suggest
from pipeline.errors import PipelineError

__version__ = "0.3.0"
__all__ = ["PipelineError", "audit", "evaluate", "init", "load_model", "run", "ship", "suggest"]
