"""Turning nbgrader and otter assignments into ordinary exercises and assignments."""
