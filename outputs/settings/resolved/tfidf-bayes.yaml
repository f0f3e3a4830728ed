split:
  _target_: pipeline.corpora.splits.holdout
  train_size: null
  per_class: null
  validation: false
  test_size: 0.3
  seed: 0
features:
  weighting: counts
  max_features: null
  selection: frequency
  min_df: 2
  sublinear_tf: true
  chi2_power: 0.0
  pair_weight: 1.0
sample_seed: null
code: ba2d9b694ef571ce
