"""Steps in which the instructor edits what is out, or upgrades fitgrade."""

import shutil
from dataclasses import replace

from tests.support import write_exercise
from tests.term.whole_term.checks import exported
from tests.term.whole_term.notebooks import SOLUTION, TRIANGLE
from tests.term.whole_term.steps import step


@step
def edit_solution(term, then=""):
    """Change the credit for a slip. ``then`` is "regrade", "generate" or nothing."""
    editions = term.model.editions
    editions.files = replace(editions.files, credit=0.75 - editions.files.credit)
    statement = (term.root / "exercises/square.md").read_text(encoding="utf-8")
    solution = SOLUTION.replace("credit=0.5", f"credit={editions.files.credit}")
    write_exercise(term.root, "square", solution, statement)
    _follow(term, then)


@step
def edit_statement(term):
    with (term.root / "exercises/square.md").open("a", encoding="utf-8") as file:
        file.write("\n\nMind the units.")
    _follow(term, "generate")


@step
def change_points(term, then=""):
    editions = term.model.editions
    editions.files = replace(editions.files, rim=(rim := 9 - editions.files.rim))
    path = term.root / "assignments/hw1.toml"
    kept = path.read_text(encoding="utf-8").partition("\npoints")[0]
    points = f"points = {{ square.rim = {rim}, square.angle = {9 - rim} }}"
    path.write_text(kept if rim == 4 else f"{kept}\n{points}", encoding="utf-8")
    _follow(term, then)


@step
def add_exercise(term):
    editions, path = term.model.editions, term.root / "assignments/hw1.toml"
    if not editions.files.has_triangle:
        editions.files = replace(editions.files, has_triangle=True)
        _ship(term, "corner")
        text = path.read_text(encoding="utf-8").replace('["square"]', '["square", "triangle"]')
        path.write_text(text, encoding="utf-8")
        _follow(term, "generate")


@step
def upgrade(term, how):
    """The shipped exercise has its answer "renamed", or is "gone"."""
    shutil.rmtree(term.shipped, ignore_errors=True)
    if how == "renamed":
        _ship(term, "vertex")
    if term.model.editions.files.has_triangle:
        term.reached.add("an upgrade changes an exercise that is out")


@step
def regrade(term):
    _follow(term, "regrade")


@step
def undo_regrade(term):
    if term.model.editions.regrades:
        term.run("regrade", "hw1", "--undo", "--yes")
        term.model.editions.regrades.pop()
        term.reached.add("a regrade is undone")


def _follow(term, command):
    editions = term.model.editions
    if command == "generate":
        before = exported(term)
        term.run("generate", "hw1")
        term.note_handouts()
        assert exported(term) == before, "handing out an edit changed a grade"
    elif command == "regrade":
        is_needed = any(map(editions.waits, editions.handed))
        is_done = "To take it back" in term.run("regrade", "hw1", "--yes")
        assert is_done or not is_needed, "a regrade finds no edit to adopt"
        if is_done:
            editions.adopt()


def _ship(term, answer):
    statement = f'# Triangle\n{{{{ ask("{answer}") }}}}'
    write_exercise(term.shipped, "triangle", TRIANGLE.replace("corner", answer), statement)
