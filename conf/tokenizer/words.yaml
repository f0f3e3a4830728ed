# Words and emoji, without stop words or digits.
stop_words: true  # drop them
language: english # of the stop words
digits: false     # keep them
emoji: true       # keep them
stemmer: null     # porter, or a Snowball language such as english
ngrams: 1         # 2 adds pairs of neighbouring words
title_weight: 1   # how many times the first line counts
terms: words      # or characters, for n-grams of 2 to 5 characters, or both
fold: recipe.fold # which spellings are one word: lower, case (with optional marks) or accents
