# drn, learning from unlabelled documents too.
defaults:
  - drn
  - _self_

learn_from_pool:
  class_names: true    # each class's name is one more example of it, if the name is words
  em: true             # refine the guessed labels with EM for the three-layer model
  max_features: recipe.pool_terms  # in place of the plain model's, if the pool is used
