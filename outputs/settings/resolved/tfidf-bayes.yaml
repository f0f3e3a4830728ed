features:
  weighting: counts
  max_features: null
  selection: frequency
  min_df: 2
  sublinear_tf: true
  chi2_power: 0.0
  pair_weight: 1.0
code: 7dd2652e4a5e5b22
