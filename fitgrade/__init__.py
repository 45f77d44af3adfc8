"""Teach and grade data analysis."""
