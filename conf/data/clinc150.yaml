# CLINC150: 19,500 requests to an assistant, with 150 intents.
defaults:
  - override /split@_global_.split: official

_target_: pipeline.corpora.short_texts.read_clinc150
archive:
  folder: clinc150
  urls:
    - https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/
  files:
    - {file: data_full.json, sha256: 36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0}
