"""Sizes above which work is done more cheaply. The estimate of a sweep's time reads them too."""

MOST_CHARACTERS = 4_000_000  # that are surveyed to choose a tokenizer
MOST_CLASSES_ON_ALL_ROWS = 30  # with more, the stack's members learn from samples
MOST_WORDS_FOR_MPNET = 300_000  # in all training texts; it takes eight times MiniLM's arithmetic
