name: reuters_top10
code: 9107c4ce3da41344
