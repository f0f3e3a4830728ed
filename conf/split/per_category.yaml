# The rectifier paper taken literally. Leaks: a story with two topics can be on both sides.
_target_: pipeline.corpora.splits.per_category
test_size: 0.3
seed: auto  # the run's
