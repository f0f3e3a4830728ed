defaults:
  - _self_
  - features/tfidf@model.input  # for a model that declares no input
  - tokenizer: words
  - split: holdout
  - features: declared
  - data: reuters_top10
  - model: drn
  - experiment: null
seed: 0
