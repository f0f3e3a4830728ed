name: reuters_top10
code: bd7dea34277ba4d4
