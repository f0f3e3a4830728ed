# Synthetic points in the plane: sixteen dots coloured like a chessboard.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.shapes.generate_shape
shape: dots
numeric: true  # points, not text
