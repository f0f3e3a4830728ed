"""From settings and documents to a fitted classifier."""
