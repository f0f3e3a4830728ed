# Gaussian naive Bayes, for real-valued features.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.GaussianNaiveBayes
alpha: auto  # the fraction of the largest feature variance added to every variance, or auto
search:
  alpha: {low: 0.000001, high: 0.1, log: true}
