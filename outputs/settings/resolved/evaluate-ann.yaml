name: reuters_top10
code: 318db08e7e37c2b0
