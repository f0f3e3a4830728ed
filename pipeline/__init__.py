"""Find out which text classifier is better, by how much, and whether to believe it."""

from pipeline.api import evaluate, init, load_model, run, ship
from pipeline.errors import PipelineError

__version__ = "0.1.0"
__all__ = ["PipelineError", "evaluate", "init", "load_model", "run", "ship"]
