"""Pseudo-labels for unlabelled documents. docs/guides/few-labels.md has the method.

`space` places all the documents, `shares` estimates how common each class is among them, `teacher`
guesses their classes, and `em` refines the guesses. `pseudo_labels` joins these steps, and `trust`
decides from held-out labels how many of the guesses to use.
"""

from pipeline.training.self_training.trust import features_of, trusted_pseudo_labels

__all__ = ["features_of", "trusted_pseudo_labels"]
