# @package _global_
# For your own data: a shortlist of models that suits it, with folds if it is small.
sweeps:  # the least that is compared; the data's size and what is installed decide the rest
  - model=svm,naive_bayes,stack
