# Reuters R8: 7,674 stories with one of eight topics.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.reuters_sgml.read_r8
archive:
  file: reuters21578.tar.gz
  urls:
    - https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz
    - https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz
  checksum: sha256:3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30
