data:
  classes: null
  _target_: pipeline.corpora.reuters.read_reuters
  top: 10
  archive:
    file: reuters.zip
    urls:
    - https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/reuters.zip
    checksum: md5:c2acb24d5cccf8035e0fe8d29f440a68
    nltk_corpus: reuters
code: 70b8807f0edc9acb
