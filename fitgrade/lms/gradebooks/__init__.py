"""Filling our grades into the file that an LMS exported."""

from fitgrade.lms.gradebooks.filling import Filled, fill_template

__all__ = ["Filled", "fill_template"]
