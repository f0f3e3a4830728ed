name: reuters_top10
code: fc1ac63c897673c0
