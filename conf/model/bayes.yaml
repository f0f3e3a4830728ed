# Three-layer Bayes, sum of products: a mixture of multinomials per class.
defaults:
  - /features/counts@input
  - _self_

_target_: pipeline.models.ThreeLayerBayes
n_hidden: auto  # the most hidden nodes a class gets; auto chooses on validation data
alpha: auto     # each term's pseudo-count, or auto
shrinkage: 0.5  # the part of an average node's counts that it borrows from its class
em: soft        # or hard
n_init: 1       # runs of EM, of which the best is kept
max_iter: 100
tol: 0.001      # EM stops when it gains less than this per token
search:
  n_hidden: {choices: [1, 2, 4, 8, 16, 32, 64]}
  alpha: {low: 0.003, high: 3.0, log: true}
  shrinkage: {low: 0.1, high: 0.9}
