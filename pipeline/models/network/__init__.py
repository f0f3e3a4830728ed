"""The networks of Grósz and Nagy T. (2014).

`estimators` holds the public classes and `training` the paper's schedule. An epoch of SGD is
written twice: plainly in `reference`, and for speed in `fast`, `kernels` and `strips`.
"""

from pipeline.models.network.estimators import DeepRectifierNetwork, SigmoidNetwork

__all__ = ["DeepRectifierNetwork", "SigmoidNetwork"]
