# Every word and number, for short texts such as questions.
defaults:
  - words
  - _self_

stop_words: false
digits: true
