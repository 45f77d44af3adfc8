import random
import re

from bs4 import BeautifulSoup

from grader.copying import copies_body
from grader.copying.similarity import similar_code
from grader.copying.tokens import runs
from tests.copying.simulation import hand_out, make_class, submit
from tests.support import COIN

CALLS = ("np.sum", "np.sqrt", "np.mean", "abs", "float", "np.log", "np.std", "len", "round")


def own_lines(rng, count=10):
    """Invented code, in which no two students are alike."""

    def term(depth):
        if not depth:
            return rng.choice(["flips", "heads", "2", "part[0]", "-part"])
        left, right = term(depth - 1), term(rng.randrange(depth))
        return f"{rng.choice(CALLS)}({left} {rng.choice('+-*/')} {right})"

    return "\n".join(f"part = {term(2)}" for _ in range(count))


def disguised(code):
    renamed = re.sub(r"\b(part|flips|heads)\b", lambda found: f"my_{found[0][::-1]}", code)
    return renamed.replace("\n", "  # <b>my own work</b>\n\n").replace(" + ", "+")


def test_a_disguised_copy_is_shown_and_what_many_wrote_is_not(tmp_path):
    assignment, rng = make_class(tmp_path, 24, ["coin-counts"]), random.Random(0)
    students, from_the_lecture = hand_out(assignment), own_lines(rng, 30)
    code = [own_lines(rng) + COIN + from_the_lecture * (at % 2) for at in range(24)]
    code[7] = disguised(code[2])
    for student, source in zip(students, code, strict=True):
        submit(assignment, student, {}, code={"coin-counts": source})

    (pair,) = similar_code(assignment)
    assert [each.id for each in pair.students] == ["S0002", "S0007"]
    body = BeautifulSoup(copies_body(assignment), "html.parser")
    left, right = body.select(".copies-sides > div")
    assert [each.text for each in left.select("mark")][:10] == code[2].split("\n")[:10]
    assert "<b>my own work</b>" in right.text
    assert "erfc" not in "".join(each.text for each in left.select("mark"))
    assert not body.select("b, script, style, [style]")


def test_untouched_handouts_are_not_similar(tmp_path):
    assignment = make_class(tmp_path, 2)
    for student in hand_out(assignment):
        submit(assignment, student, {})
    assert similar_code(assignment) == []


def test_broken_code_is_read_all_the_same():
    source = "%time x = (1_000.5 + a2 -.5e-3 # 7\nprint('8', \"9\n  y = 2.\n'''3"
    assert len(runs(source))
