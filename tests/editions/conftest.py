import pytest

from tests.editions.edits import CUBE, add_cube, notebook, rename
from tests.term.conftest import engines_opened as engines_opened
from tests.term.conftest import make_lab as make_lab
from tests.term.lab import RIGHT, SLIP

PAST = 'due = "2020-01-01 12:00"'


@pytest.fixture
def lab(make_lab):
    """Its deadline has passed, so that totals can be final."""
    return make_lab(PAST)


@pytest.fixture
def mixed(make_lab):
    """001 has 8 / 10 on edition 1; 002 has 15 / 15 on edition 2, which renames and adds."""
    lab = make_lab(PAST)
    lab.old = {each: lab.notebook(each, SLIP) for each in ("001", "002", "007")}
    lab.hand_in("001", lab.old["001"])
    rename(lab, rim="perimeter", sides="edges")
    add_cube(lab)
    lab.run("generate", "hw1")
    lab.run("regrade", "hw1", "--yes")
    right = RIGHT.replace("rim", "perimeter").replace("sides", "edges")
    lab.new = {each: notebook(lab, each, square=right, cube=CUBE) for each in lab.old}
    lab.hand_in("002", lab.new["002"])
    return lab
