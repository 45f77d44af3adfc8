"""Marks from captured values: `Paper` says what to run, and `assess` judges the `Capture`."""
