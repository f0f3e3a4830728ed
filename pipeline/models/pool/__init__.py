"""Guessing the classes of unlabelled documents from a few labels: docs/guides/few-labels.md.

`space` places all the documents, `shares` estimates how common each class is among them, `teacher`
makes the guesses, and `em` refines them with the three-layer model.
"""
