# Three-layer Bayes, product of sums: it predicts as naive Bayes does.
defaults:
  - /features/counts@input
  - _self_

_target_: pipeline.models.ProductOfSumsBayes
n_hidden: auto  # auto is 4, since no number changes the predictions
alpha: auto     # each term's pseudo-count; auto chooses on validation data
em: soft        # or hard
n_init: 1       # runs of EM, of which the best is kept
max_iter: 100
tol: 0.001      # EM stops when it gains less than this per token
search:
  alpha: {low: 0.003, high: 3.0, log: true}
