# A random 30% of every class in test, with repeated texts on one side.
_target_: pipeline.corpora.splits.holdout
test_size: 0.3
seed: auto  # the run's
