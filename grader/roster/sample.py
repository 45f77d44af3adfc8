"""The invented students with whom a course starts."""

from grader.roster.model import Student

SAMPLE_ROSTER = """\
id,name,email
001,Ada Invented,ada@example.invalid
002,Deniz Invented,deniz@example.invalid
007,Işıl Invented,isil@example.invalid
"""


def is_sample(student: Student) -> bool:
    return f"{student.id},{student.name},{student.email}" in SAMPLE_ROSTER.splitlines()
