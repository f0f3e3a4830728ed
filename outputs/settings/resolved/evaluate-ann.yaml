name: reuters_top10
code: 37b2ba5a9278f526
