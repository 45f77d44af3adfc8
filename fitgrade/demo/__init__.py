"""A whole course in one go, with an invented class whose notebooks are really run."""

from pathlib import Path

from fitgrade.demo.classwork import CLASS, worked_notebook
from generator.errors import UserError
from generator.files import write_whole
from grader.course import Assignment, open_course
from grader.course.creation import init_course
from grader.course.generation import generate
from grader.pipeline import EngineChoice, Progress, grade
from grader.roster import Student, save_roster

__all__ = ["CLASS", "run_demo"]


def run_demo(folder: Path, language: str = "en", progress: Progress | None = None) -> Assignment:
    students = [Student(each.id, each.name, f"{each.id}@example.invalid") for each in CLASS]
    if not folder.exists() or not any(folder.iterdir()):
        save_roster(init_course(folder, language).root / "roster.csv", students)
    elif not (folder / "course.toml").exists() or list(open_course(folder).students) != students:
        raise UserError(f"{folder} is not empty. Name another folder: fitgrade demo my-demo")
    assignment = open_course(folder).assignment("hw1")
    handed_in = assignment.course.root / "submissions" / "hw1"
    # A second run only shows the results again: the folder may hold others' notebooks by then.
    if not handed_in.exists():
        for student, handout in zip(CLASS, generate(assignment), strict=True):
            if student.hands_in:
                write_whole(handed_in / student.id / "hw1.ipynb", worked_notebook(handout, student))
        try:
            grade(assignment, [handed_in], progress=progress)
        except UserError:  # this host cannot confine them, but we wrote these notebooks ourselves
            grade(assignment, [handed_in], using=EngineChoice(isolation="none"), progress=progress)
    return assignment
