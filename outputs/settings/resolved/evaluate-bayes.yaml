name: reuters_top10
code: edc70ea560087d7a
