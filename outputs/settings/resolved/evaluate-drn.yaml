name: reuters_top10
code: 6e66a218f92b2d73
