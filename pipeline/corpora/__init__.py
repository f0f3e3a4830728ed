"""Where documents come from: fetching, readers and splits."""
