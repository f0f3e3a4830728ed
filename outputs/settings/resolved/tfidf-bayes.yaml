features:
  weighting: counts
  max_features: null
  selection: frequency
  min_df: 2
  sublinear_tf: true
  chi2_power: 0.0
  pair_weight: 1.0
code: c86cb64f4e7a88b9
