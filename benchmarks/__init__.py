"""Timings, as ratios within one run. docs/performance.md says how to run them."""
