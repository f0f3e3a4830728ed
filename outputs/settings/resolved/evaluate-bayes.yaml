name: reuters_top10
code: f067a853d629c4fa
