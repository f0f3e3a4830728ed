# A small synthetic corpus that needs no download.
_target_: pipeline.corpora.demo.generate_demo
documents: 400
