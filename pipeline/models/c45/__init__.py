"""Quinlan's C4.5 for numeric attributes, on sparse matrices."""

from pipeline.models.c45.classifier import C45Tree

__all__ = ["C45Tree"]
