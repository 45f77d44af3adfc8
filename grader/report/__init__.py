"""A class at a glance, for staff: scores, answers, mistakes, and doubts about the solutions."""

from grader.report.analysis import report
from grader.report.model import Report
from grader.report.page import STYLESHEET, describe, report_body, report_page

__all__ = ["STYLESHEET", "Report", "describe", "report", "report_body", "report_page"]
