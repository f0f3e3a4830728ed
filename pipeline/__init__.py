"""Find out which text classifier is better, by how much, and whether to believe it."""

from pipeline.api import load_model, run
from pipeline.errors import PipelineError

__version__ = "0.1.0"
__all__ = ["PipelineError", "load_model", "run"]
