"""Which columns hold a document's text, id, group and time."""
