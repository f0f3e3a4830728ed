name: reuters_top10
code: a4498161b9d42e95
