# Large Movie Review: 50,000 positive or negative reviews.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: word_pairs
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.imdb.read_imdb
archive:
  file: aclImdb_v1.tar.gz
  urls:
    - https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz
  checksum: sha256:c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe
