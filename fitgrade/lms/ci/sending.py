"""Notebooks and feedback, pushed to students' repositories."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fitgrade.lms.ci.git import GitError, Repository, cloned, repositories
from grader.course import Assignment
from grader.course.generation import generate
from grader.feedback import feedback_path, refresh_pages
from grader.policy import Standing, grade_of

FEEDBACK_BRANCH = "refs/heads/feedback"


@dataclass
class Sent:
    changed: int = 0
    problems: dict[str, str] = field(default_factory=dict)
    """By the student's id."""


def send_notebooks(assignment: Assignment, pattern: str) -> Sent:
    """To the default branch. Where a file of that name is, or once was, nothing is sent."""
    files, sent = {}, Sent()
    for student, notebook in zip(assignment.students, generate(assignment), strict=True):
        if reason := Standing.of(assignment, student).why_no_notebook():
            sent.problems[student.id] = reason
        else:
            files[student.key] = {notebook.name: notebook}
    return _send(assignment, pattern, files, None, sent)


def send_feedback(assignment: Assignment, pattern: str) -> Sent:
    """To a branch of its own, so that it never gets in the way of a student's push."""
    refresh_pages(assignment)
    files, sent = {}, Sent()
    readers = Counter(address for _, address in repositories(assignment, pattern))
    for student, address in repositories(assignment, pattern):
        grade, page = grade_of(assignment, student), feedback_path(assignment, student.id)
        is_personal = grade.comment or grade.overridden or grade.status == "excused"
        if is_personal and readers[address] > 1:
            sent.problems[student.id] = f"{page} is personal, so send it some other way"
        elif page.exists():
            files[student.key] = {f"{assignment.name}-{page.name}": page}
    return _send(assignment, pattern, files, FEEDBACK_BRANCH, sent)


def _send(
    assignment: Assignment,
    pattern: str,
    files: Mapping[str, Mapping[str, Path]],
    branch: str | None,
    sent: Sent,
) -> Sent:
    for student, address in repositories(assignment, pattern):
        if student.key not in files:
            continue
        try:
            with cloned(address) as repository:
                sent.changed += _push(repository, files[student.key], branch, assignment.title)
        except GitError as error:
            sent.problems[student.id] = str(error)
    return sent


def _push(
    repository: Repository, files: Mapping[str, Path], branch: str | None, title: str
) -> bool:
    target = branch or repository.text("symbolic-ref", "HEAD")
    parent = repository.tip(target)
    repository.git("read-tree", parent or "--empty")
    before = repository.text("write-tree")
    for name, path in files.items():
        if branch or not (parent and repository.git("rev-list", "-1", parent, "--", name)):
            blob = repository.text("hash-object", "-w", "--stdin", given=path.read_bytes())
            repository.git("update-index", "--add", "--cacheinfo", "100644", blob, name)
    tree = repository.text("write-tree")
    if tree == before:
        return False
    commit = repository.text("commit-tree", tree, *(["-p", parent] if parent else []), "-m", title)
    repository.git("push", "--quiet", "origin", f"{commit}:{target}")
    return True
