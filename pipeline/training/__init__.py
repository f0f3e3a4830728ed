"""From settings and documents to a fitted classifier, in memory.

`settling` and `tuning` complete a `spec`, `fit` trains it on a `dataset`, and `cross_val_predict`
judges it on `folds`. docs/development.md follows a document through them.
"""
