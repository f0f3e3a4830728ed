# Stratified cross-validation: one run per fold.
_target_: pipeline.corpora.splits.kfold
folds: 5
fold: null  # null runs them all
seed: auto  # the run's
