"""A small course with its site, and visitors to it."""

import io
import json
from dataclasses import dataclass

from bs4 import BeautifulSoup

from fitgrade.web.address import Address
from fitgrade.web.app import create_app
from fitgrade.web.links import make_link
from fitgrade.web.people import Person
from fitgrade.web.site import Site
from generator.cells import notebook_json
from grader.course.generation import generate
from grader.policy import grade_of
from grader.policy.decisions import Decisions
from tests.support import filled, make_course, released_cells, write_exercise

SOLUTION = '''
@given
def side(rng):
    return int(rng.integers(1000, 9000))

@answer(points=2)
def area(side):
    """The square's area."""
    return side**2

@area.mistake
def perimeter(side):
    """That is the perimeter."""
    return 4 * side
'''
ESSAY = '''
@answer(points=4, manual=True)
def reason():
    """Why the area is what it is."""
    return "THE MODEL ANSWER"
'''
STATEMENT = "# A square\n\n```python\nside = {{ side }}\n```\n\n{{ ask(%s) }}\n"
ROSTER = """id,name,email,language,team
001,Ada Invented,ada@example.invalid,,red
002,Deniz Madeup,deniz@example.invalid,,red
007,Işıl Uydurma,isil@example.invalid,tr,blue
"""
RIGHT, SLIP = "area = side**2", "area = 4 * side"


def text_of(response):
    return " ".join(BeautifulSoup(response.text, "html.parser").get_text(" ").split())


def field(response, name):
    return BeautifulSoup(response.text, "html.parser").find(attrs={"name": name})["value"]


class Visitor:
    """A browser without scripts."""

    def __init__(self, app, link=None):
        self.client = app.test_client()
        if link:
            self.csrf = field(self.get("/sign-in"), "csrf_token")
            assert self.post("/sign-in", link=link).status_code == 303
        self.csrf = field(self.get("/sign-in"), "csrf_token")

    def get(self, path, **options):
        return self.client.get(path, **options)

    def read(self, path):
        response = self.get(path, follow_redirects=True)
        assert response.status_code == 200, text_of(response)
        return text_of(response)

    def post(self, path, **fields):
        return self.client.post(path, data={"csrf_token": self.csrf, **fields})

    def upload(self, content, path="/my/hw1/", name="hw1.ipynb"):
        return self.post(path, file=(io.BytesIO(content), name))


@dataclass
class School:
    site: Site
    app: object

    @classmethod
    def open(cls, folder, engine, settings="", essay=False, url="http://localhost", solution=None):
        root = make_course(folder).course.root
        asked = '"area", "reason"' if essay else '"area"'
        write_exercise(root, "square", *solution or (SOLUTION + ESSAY * essay, STATEMENT % asked))
        (root / "roster.csv").write_text(ROSTER, encoding="utf-8")
        (root / "course.toml").write_text('title = "Data"\ntimezone = "UTC"', encoding="utf-8")
        site = Site(root, Address.parse(url), engine)
        school = cls(site, create_app(site))
        school.configure(settings)
        generate(school.hw1)
        return school

    def restarted(self):
        site = Site(self.root, self.site.address, self.site.engine)
        return School(site, create_app(site))

    @property
    def root(self):
        return self.site.course.root

    @property
    def hw1(self):
        return self.site.assignment("hw1")

    @property
    def decisions(self):
        return Decisions(self.hw1, "test")

    def configure(self, settings):
        path = self.root / "assignments" / "hw1.toml"
        path.write_text(f'exercises = ["square"]\n{settings}', encoding="utf-8")

    def link(self, role, subject):
        return make_link(self.site.database, self.site.address, Person(role, subject))

    def student(self, key="001"):
        return Visitor(self.app, self.link("student", key))

    def staff(self, role="instructor", name="Grace"):
        return Visitor(self.app, self.link(role, name))

    def work(self, key, code):
        return notebook_json(filled(released_cells(self.hw1, key), {"square": code})).encode()

    def hand_in(self, key, code):
        visitor = self.student(key)
        assert visitor.upload(self.work(key, code)).status_code == 303
        self.grade_all()
        return visitor

    def grade_all(self):
        while self.app.extensions["uploads"].grade_next():
            pass

    def grade(self, key="001"):
        return grade_of(self.hw1, self.site.course.students_by_key[key])


def cells_of(response):
    return json.loads(response.data)["cells"]
