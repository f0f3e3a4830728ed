# Banking77: 13,083 questions to a bank, with 77 intents.
defaults:
  - override /split@_global_.split: official

_target_: pipeline.corpora.short_texts.read_banking77
archive:
  folder: banking77
  urls:
    - https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/
  files:
    - {file: test.csv, sha256: d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d}
    - {file: train.csv, sha256: b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b}
