name: reuters_top10
code: cd56f1d07ac31389
