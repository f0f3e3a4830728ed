# Multinomial naive Bayes.
defaults:
  - /features/counts@input
  - _self_

_target_: pipeline.models.NaiveBayes
input: {max_features: recipe.all_terms}
alpha: auto  # each term's pseudo-count; auto chooses on validation data
search:
  alpha: {low: 0.003, high: 3.0, log: true}
