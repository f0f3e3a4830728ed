# Tweet emotions: 4,678 tweets with one of four emotions. Published scores are macro-F1.
defaults:
  - override /split@_global_.split: official

_target_: pipeline.corpora.short_texts.read_tweet_emotion
archive:
  folder: tweet_emotion
  urls:
    - https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets/emotion/
  files:
    - {file: mapping.txt, sha256: 656dea85d149716af96206ca19bec0d94e9dc6de3f5079f5c7c2a241ec76cadb}
    - {file: test_labels.txt, sha256: 245072348c711961785be6d395997f97cf7fcda3effeae7805664171dc75f913}
    - {file: test_text.txt, sha256: 7e1070f5d3e3fcece5bc73680bff9981e90d8f7b2f1009bfe7a01d059d1c6091}
    - {file: train_labels.txt, sha256: 987e767d8679e18abdf7de37a6d2bcd0a40a296ddd704e8d515cf0e3033c8d9c}
    - {file: train_text.txt, sha256: 2c62f67aeb3eac1aea0e5a9c3d0f4bc337992581f3f858061786a1fb4d79d95e}
