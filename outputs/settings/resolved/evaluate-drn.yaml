name: reuters_top10
code: 9d00c1d5b4f1605c
