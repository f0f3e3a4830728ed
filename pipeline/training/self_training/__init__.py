"""Pseudo-labels for unlabelled documents. docs/methods.md has the method.

`space` places all the documents, `shares` estimates how common each class is among them, `teacher`
guesses their classes, with few labels from a `name_prior`, and `em` refines the guesses.
`pseudo_labels` joins these steps and weighs any answers, and `trust` decides from held-out labels
how many of the guesses to use.
"""

from pipeline.training.self_training.pseudo_labels import chosen_without_labels
from pipeline.training.self_training.trust import features_of, trusted_pseudo_labels

__all__ = ["chosen_without_labels", "features_of", "trusted_pseudo_labels"]
