# A small synthetic corpus that needs no download.
defaults:
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.demo.generate_demo
documents: 400
