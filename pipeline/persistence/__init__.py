"""Classifiers on disk, with no pickles, and the migrations of those saved earlier."""
