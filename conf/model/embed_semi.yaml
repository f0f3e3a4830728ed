# embed, learning from unlabelled documents too. Needs the `embeddings` extra.
defaults:
  - embed
  - _self_

learn_from_pool:
  class_names: true  # each class's name is one more example of it, if the name is words
