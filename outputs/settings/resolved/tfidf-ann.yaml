split:
  _target_: pipeline.corpora.splits.holdout
  train_size: null
  per_class: null
  validation: false
  test_size: 0.3
  seed: 0
features:
  weighting: tfidf
  max_features: 2000
  selection: frequency
  min_df: 1
  sublinear_tf: true
  chi2_power: 0.25
  pair_weight: 1.0
sample_seed: null
code: ba2d9b694ef571ce
