"""Grades as JUnit XML: a suite for each student and a case for each answer."""

import re
from collections.abc import Iterable
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grader.feedback.slips import CellNumbers, shown_slips
from grader.policy import Grade

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def grades_junit(assignment: str, grades: Iterable[tuple[Grade, CellNumbers]]) -> bytes:
    """It holds no expected value and no mended line, since students read it in their own CI."""
    root = Element("testsuites", name=assignment)
    root.extend(
        _suite(f"{assignment}.{grade.student.id}", grade, numbers) for grade, numbers in grades
    )
    for element in (root, *root):
        element.attrib |= {name: str(len(list(element.iter(tag)))) for name, tag in _COUNTS.items()}
    indent(root)
    text = tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_XML.sub("?", text)}\n'.encode()


def _suite(name: str, grade: Grade, numbers: CellNumbers) -> Element:
    suite = Element("testsuite", name=name)
    properties = SubElement(suite, "properties")
    for key in ("status", "score", "max_score"):
        if (value := getattr(grade, key)) is not None:
            SubElement(properties, "property", name=key, value=str(value))
    if not grade.marks:
        case = SubElement(suite, "testcase", classname=name, name="submission")
        problem = grade.counted.problem if grade.counted else None
        outcome = "error" if grade.status in ("unreadable", "failed") else "skipped"
        SubElement(case, outcome, message=grade.status).text = problem
    slips = shown_slips(grade.marks, numbers, "en")
    for mark in grade.marks:
        case = SubElement(suite, "testcase", classname=name, name=mark.key)
        if mark.points is None:
            SubElement(case, "skipped", message="waits for a person")
        elif mark.points < mark.max_points:
            summary = f"{mark.verdict}: {mark.points:g} of {mark.max_points:g} points"
            lines = [f"{summary}. {mark.diagnosis}"]
            if mark.key in slips:
                lines += replace(slips[mark.key], mended="").lines("en")
            SubElement(case, "failure", message=summary).text = "\n".join(lines)
    return suite
