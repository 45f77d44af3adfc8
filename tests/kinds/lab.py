"""A course with one exercise, from the manual's page or written by a test."""

from pathlib import Path

from generator.bank import Bank
from generator.drawing import practice_task
from grader.course import open_course
from grader.course.generation import generate
from grader.policy import grades
from tests.docs.manual import blocks, follow
from tests.support import filled, hand_in, handout, invoke, make_course, run_and_assess

EXAMPLES = {
    "files": "thermistor",
    "images": "star",
    "tables": "harvest",
    "measurements": "swing",
    "monte-carlo": "waiting",
    "checks": "binning",
}


def course_for(exercise, folder, ids=("001", "002", "007")):
    """Its hw1 sets an exercise that is still to be written."""
    root = make_course(folder, ids).course.root
    (root / "assignments/hw1.toml").write_text(f'exercises = ["{exercise}"]')
    return root


def example(page, folder):
    """A course that sets the page's exercise as hw1, and the student's work on that page."""
    listings = blocks(f"docs/kinds/{page}.md")
    (work,) = (each for each in listings if not each[1].startswith(("# ", "<!-- ")))
    root = course_for(EXAMPLES[page], folder)
    follow([each for each in listings if each != work], root)
    return root, work[1]


def marker(root, exercise, engine):
    """Gives the marks, by name, for some work on one variant."""
    task = practice_task(Bank(root).load(exercise), "1")

    def marks(work, plan="all"):
        assessment = run_and_assess(
            engine, [task], filled(handout([task]), {exercise: work}), plan=plan
        )
        return {mark.name: mark for mark in assessment.marks}

    marks.task = task
    return marks


def graded(root, exercise, works, name="hw1"):
    """Hands out, grades each student's work, and gives their grades."""
    assignment = open_course(root).assignment(name)
    generate(assignment)
    for student, work in works.items():
        hand_in(assignment, student, {exercise: work}, folder=f"in-{name}")
    result = invoke(root, "grade", name, f"in-{name}")
    assert result.exit_code == 0, result.output
    return standing(root, name)


def standing(root, name="hw1"):
    return {each.student.id: each for each in grades(open_course(root).assignment(name))}


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), "utf-8")
