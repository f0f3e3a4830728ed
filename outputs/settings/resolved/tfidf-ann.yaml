features:
  weighting: tfidf
  max_features: 2000
  selection: frequency
  min_df: 1
  sublinear_tf: true
  chi2_power: 0.25
  pair_weight: 1.0
code: 7dd2652e4a5e5b22
