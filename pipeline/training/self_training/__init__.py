"""Learning from unlabelled documents. docs/guides/few-labels.md has the method."""
