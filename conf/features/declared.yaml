# Whatever each model declares as its `input`.
weighting: ${model.input.weighting}
max_features: ${model.input.max_features}
selection: ${model.input.selection}
min_df: ${model.input.min_df}
sublinear_tf: ${model.input.sublinear_tf}
chi2_power: ${model.input.chi2_power}
