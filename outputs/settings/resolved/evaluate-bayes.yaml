name: reuters_top10
code: fc9ebdfbf7ebb472
