name: reuters_top10
code: 1e2906985c9c21d1
