name: reuters_top10
code: ba2e754b07e6fc25
