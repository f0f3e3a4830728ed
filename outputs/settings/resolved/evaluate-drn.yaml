name: reuters_top10
code: c733b83e967a67f8
