"""Data sets that are spread over several files."""
