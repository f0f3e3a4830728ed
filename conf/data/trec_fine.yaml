# TREC questions in their 50 fine classes.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: word_pairs
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.trec.read_trec
fine: true
archive:
  file: qc.zip
  urls:
    - https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/qc.zip
  checksum: md5:afd4145ac31cb8d7db715974b9b8b57a
  nltk_corpus: qc
