"""A whole classifier, text in and labels out: fitting, tuning, saving and explaining it."""
