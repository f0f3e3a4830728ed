"""A text-classification experiment pipeline."""
