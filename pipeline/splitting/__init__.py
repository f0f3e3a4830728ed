"""Which documents belong together, and the folds that keep them so."""
