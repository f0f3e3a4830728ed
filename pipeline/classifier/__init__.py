"""A fitted classifier: texts in, and labels, scores and explanations out."""
