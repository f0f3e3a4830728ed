# Synthetic points in the plane: four dots, with opposite corners in one class.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.shapes.generate_shape
shape: xor
numeric: true  # points, not text
