# Three-layer Bayes, fitted by conditional likelihood after EM. About as accurate as svm.
defaults:
  - /features/tfidf@input
  - _self_

_target_: pipeline.models.ConditionalBayes
input: {max_features: recipe.all_terms, min_df: 2, chi2_power: 0.15}
n_hidden: auto  # the most hidden nodes a class gets; auto is 3 for text and 16 for points
alpha: 0.02     # each term's pseudo-count in EM
trust: 0.15     # EM's weights are multiplied by this, and training starts there
C: 100.0        # larger lets the weights move further from that start
max_iter: 30    # of L-BFGS
search:
  n_hidden: {choices: [1, 2, 3, 6]}
  trust: {low: 0.05, high: 0.5, log: true}
  C: {low: 3.0, high: 1000.0, log: true}
