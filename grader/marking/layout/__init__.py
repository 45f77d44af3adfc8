"""A submitted notebook beside a handout with named cells: which is which, and where checks run."""
