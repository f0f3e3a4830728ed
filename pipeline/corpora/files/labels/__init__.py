"""Which columns hold the labels, and what their cells mean."""
