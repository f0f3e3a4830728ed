"""Speed and agreement measurements, each run as `python -m benchmarks.NAME`."""
