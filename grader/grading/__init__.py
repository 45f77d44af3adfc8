"""A submission's path: `receiving` stores it, `running` runs and marks it, `batch` does a class."""
