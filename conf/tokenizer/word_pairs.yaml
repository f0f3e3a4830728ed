# Every word and number, and each pair of neighbours, such as "not good" or "how many".
defaults:
  - all_words
  - _self_

ngrams: 2
