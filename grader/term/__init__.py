"""A term's work after the first grading run: regrades, appeals, releases, totals and backups."""
