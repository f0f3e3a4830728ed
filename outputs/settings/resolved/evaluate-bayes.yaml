name: reuters_top10
code: b1e61cc649a878cd
