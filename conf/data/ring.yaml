# Synthetic points in the plane: a ring between its centre and a wider ring.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.shapes.generate_shape
shape: ring
numeric: true  # points, not text
