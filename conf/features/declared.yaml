# Whatever each model declares as its `input`.
weighting: auto
max_features: auto
selection: auto
min_df: auto
sublinear_tf: auto
chi2_power: auto
pair_weight: auto
