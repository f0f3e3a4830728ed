# Synthetic points in the plane: the two edges of a letter S.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.shapes.generate_shape
shape: s_curve
numeric: true  # points, not text
