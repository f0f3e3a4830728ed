name: reuters_top10
code: 91cbfe6a82be5214
