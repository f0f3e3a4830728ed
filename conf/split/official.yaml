# The publisher's split (ModApte for Reuters), or your own test file.
_target_: pipeline.corpora.splits.official
