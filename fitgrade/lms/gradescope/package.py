"""The autograder zip."""

import json
from pathlib import Path

from fitgrade.lms.gradescope.container import Container
from fitgrade.lms.gradescope.results import UNFINISHED
from generator.language import translate
from grader.course import Assignment
from grader.formats.zips import zip_bytes
from grader.term.bundle import bundle_bytes
from grader.term.bundle.product import PYTHON, product_files


def autograder_zip(assignment: Assignment, container: Container) -> bytes:
    course = assignment.course
    unfinished = {"score": 0, "output": translate(UNFINISHED, course.settings.language)}
    scripts = sorted(Path(__file__).with_name("scripts").glob("[!._]*"))
    texts = {
        **{path.name.removesuffix(".txt"): path.read_text(encoding="utf-8") for path in scripts},
        "python-version": PYTHON,
        "seconds": str(container.seconds),
        "container.json": json.dumps(vars(container)),
        "unfinished.json": json.dumps(unfinished),
    }
    files = {
        **{name: text.encode() for name, text in texts.items()},
        "bundle.zip": bundle_bytes(assignment),
        **{f"product/{name}": content for name, content in product_files(course.root).items()},
    }
    return zip_bytes(files)
