"""A course with one tiny exercise, whose solution and settings a test can edit."""

from datetime import datetime

from generator.cells import notebook_json
from grader.course import open_course
from grader.course.generation import current_tasks, generate
from grader.course.gradebook.database import now
from grader.feedback import feedback_path, refresh_pages
from grader.intake.model import Arrival
from grader.pipeline import grade_stored
from grader.policy import Standing
from grader.policy.decisions import Decisions
from grader.policy.receiving import store
from tests.support import filled, invoke, make_course, released_cells, write_exercise

SOLUTION = '''
@data
def sides(rng):
    return {"a": [round(rng.uniform(5, 50), 4)]}

@step
def side(sides):
    return float(sides["a"][0])

@answer(points=6)
def area(side):
    """The area."""
    return side**2

@answer(points=4)
def rim(side):
    """The perimeter."""
    return 4 * side

@rim.mistake(credit=0.5)
def two_sides(side):
    """A square has four sides."""
    return 2 * side
'''
ESSAY = '''
@answer(points=2, manual=True)
def reason():
    """Why?"""
    return "Because it is square."
'''
READ = 'a = float(open("sides.csv").read().split()[1])\n'
RIGHT = READ + "area = a * a\nrim = 4 * a\n"
"""10 points."""
SLIP = READ + "area = a * a\nrim = 2 * a\n"
"""8 points."""
POOR = READ + "area = a ** 3\nrim = 4 * a\n"
"""4 points."""
ROSTER = """id,name,email,team,active
001,Ada Invented,ada@example.invalid,red,yes
002,Deniz Invented,deniz@example.invalid,red,yes
007,Işıl Invented,isil@example.invalid,blue,yes
"""


class Lab:
    """Everything is opened afresh each time, as by a new command."""

    def __init__(self, root, engine, settings="", essay=False, solution=None):
        self.root, self.engine = root, engine
        make_course(root)
        (root / "course.toml").write_text('timezone = "Europe/Berlin"\n', encoding="utf-8")
        (root / "roster.csv").write_text(ROSTER, encoding="utf-8")
        asked = '"area", "rim"' + ', "reason"' * essay
        usual = SOLUTION + ESSAY * essay, f"# Square\n{{{{ ask({asked}) }}}}"
        write_exercise(root, "square", *solution or usual)
        self.set(settings)
        generate(self.hw1)

    @property
    def hw1(self):
        return open_course(self.root).assignment("hw1")

    def decisions(self, who="tester"):
        return Decisions(self.hw1, who)

    def set(self, settings):
        text = f'exercises = ["square"]\n{settings}\n'
        (self.root / "assignments/hw1.toml").write_text(text, encoding="utf-8")

    def edit(self, old, new, name="solutions/square.py"):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def notebook(self, student, work):
        return notebook_json(filled(released_cells(self.hw1, student), {"square": work})).encode()

    def hand_in(self, student, work, at=None, late=False):
        """`work` is code, or a whole notebook as bytes."""
        hw1 = self.hw1
        content = work if isinstance(work, bytes) else self.notebook(student, work)
        moment = datetime.fromisoformat(at) if isinstance(at, str) else at
        files = {"hw1.ipynb": content}
        arrival = Arrival(f"{student}/hw1.ipynb", student, "hw1.ipynb", files, None, moment, late)
        grade_stored(hw1, [store(hw1, arrival, now())], self.engine)
        refresh_pages(hw1)
        return self.grade(student)

    def standing(self, student):
        hw1 = self.hw1
        return Standing.of(hw1, hw1.course.students_by_key[student])

    def grade(self, student):
        return self.standing(student).grade

    def scores(self):
        return [self.grade(each).score for each in ("001", "002", "007")]

    def side(self, student):
        return current_tasks(self.hw1, self.grade(student).student)[0].solve()["side"]

    def page(self, name):
        return feedback_path(self.hw1, name).read_text(encoding="utf-8")

    def run(self, *arguments, code=0):
        result = invoke(self.root, *arguments)
        assert result.exit_code == code, result.output
        return result.output
