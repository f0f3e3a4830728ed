# Train on the past and test on the latest 30%. data.time names the column of dates.
_target_: pipeline.corpora.splits.by_time
test_size: 0.3
