# 20 Newsgroups, split by date: 18,846 posts.
defaults:
  - override /split@_global_.split: official
  - override /tokenizer@_global_.tokenizer: words
  - override /recipe@_global_.recipe: paper

_target_: pipeline.corpora.newsgroups.read_newsgroups
archive:
  file: 20news-bydate.tar.gz
  urls:
    - https://ndownloader.figshare.com/files/5975967
    - http://qwone.com/~jason/20Newsgroups/20news-bydate.tar.gz
  checksum: sha256:8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610
