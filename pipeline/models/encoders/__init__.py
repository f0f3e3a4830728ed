"""Pretrained text encoders, frozen or fine-tuned. docs/models/encoders.md has the methods.

`hub` finds an encoder's files, `backbone` has sentence-transformers load them, and
`conversion` turns that into an `Encoder`, which is all that a saved model needs.
"""

from pipeline.models.encoders.embed import FrozenEncoder
from pipeline.models.encoders.finetune import FineTunedEncoder
from pipeline.models.encoders.head import KernelHead

__all__ = ["FineTunedEncoder", "FrozenEncoder", "KernelHead"]
