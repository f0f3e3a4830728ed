# Tf-idf over the whole vocabulary, of about unit length. The default input of a plug-in model.
weighting: tfidf
max_features: null
selection: frequency
min_df: 1
sublinear_tf: true
chi2_power: 0.0
pair_weight: recipe.pair_weight
