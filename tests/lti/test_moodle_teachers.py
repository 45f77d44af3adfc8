"""Moodle calls a non-editing teacher an Instructor at launch, and a Learner in its list."""

import sqlite3
from contextlib import closing

import pytest

from fitgrade.web.lti.passback import send_now
from grader.course import open_course
from grader.course.gradebook.database import MIGRATIONS, Database
from grader.course.gradebook.lti.accounts import LmsAccount, LmsAccounts
from grader.policy import grades
from tests.lti.campus import ROSTER, on_canvas, refusal, soup
from tests.lti.lms import INSTRUCTOR, LEARNER, TA
from tests.web.sites import RIGHT


def enrol_nur(campus, number="900", roles=TA):
    details = {"ext_user_username": "nur", "email": "nur@school.invalid"}
    campus.lms.enrol("nur", "Nur Uydurma", number, roles, **details)


def rights(browser):
    if not browser.is_signed_in:
        return None
    allowed = sum(browser.get(page).status_code == 200 for page in ("/staff/", "/lti/status"))
    return ("student", "ta", "instructor")[allowed]


def role_of(campus, sub):
    return rights(campus.launch(sub)[0])


def active(campus):
    return [each.id for each in open_course(campus.school.root).students if each.active]


def hide_the_list(campus):
    campus.lms.trouble = lambda path: ("not allowed", 403) if path == "/members" else None


def test_a_non_editing_teacher_is_a_ta_until_raised(campus):
    enrol_nur(campus)
    assert (role_of(campus, "grace"), role_of(campus, "nur")) == ("instructor", "ta")
    number = campus.account("Nur", "teachers")
    assert "is now an instructor" in campus.run("lti", "role", number, "instructor")
    nur, _ = campus.launch("nur")
    assert rights(nur) == "instructor"
    campus.run("lti", "role", number, "ta")
    assert (rights(nur), role_of(campus, "nur")) == (None, "ta")
    enrol_nur(campus, roles=INSTRUCTOR)
    assert role_of(campus, "nur") == "ta"
    assert refusal(campus.launch("nur", linking=True)[1]) == "role"
    campus.run("lti", "role", number, "auto")
    assert role_of(campus, "nur") == "instructor"
    campus.launch("ada")
    for number in (campus.account("Ada"), "99"):
        assert "not a Moodle teacher's" in campus.run("lti", "role", number, "ta", succeeds=False)


def test_a_new_name_does_not_save_a_session_from_being_lowered(campus):
    grace, _ = campus.launch("grace")
    campus.lms.users["grace"]["name"] = "Grace Renamed"
    campus.launch("grace")
    campus.run("lti", "role", campus.account("Renamed", "teachers"), "ta")
    assert rights(grace) is None


def test_without_the_list_only_deep_linking_makes_an_instructor(campus):
    enrol_nur(campus)
    hide_the_list(campus)
    assert (role_of(campus, "grace"), role_of(campus, "nur")) == ("ta", "ta")
    campus.place()
    grace, _ = campus.launch("grace")
    assert rights(grace) == "instructor"
    campus.lms.trouble, campus.lms.users["grace"]["roles"] = None, TA
    assert (role_of(campus, "grace"), rights(grace)) == ("ta", None)
    hide_the_list(campus)
    assert role_of(campus, "grace") == "ta"


def test_moodle_is_known_by_its_address_or_by_what_it_says(campus):
    enrol_nur(campus)
    campus.lms.family = None
    assert role_of(campus, "nur") == "ta"
    campus.lms.family, campus.lms.token_path = "moodle", "/elsewhere"
    campus.register(campus.lms)
    assert role_of(campus, "nur") == "ta"


@on_canvas
def test_canvas_is_taken_at_its_word(campus):
    assert role_of(campus, "grace") == "instructor"
    assert "/members" not in campus.lms.seen
    assert "No teacher has" in campus.run("lti", "teachers")


def test_only_an_editing_teacher_is_given_a_code(unbound):
    enrol_nur(unbound)
    assert refusal(unbound.launch("nur")[1]) == "editing"
    hide_the_list(unbound)
    assert refusal(unbound.launch("grace")[1]) == "editing"
    assert soup(unbound.launch("grace", linking=True)[1]).find(id="code")
    assert refusal(unbound.launch("nur")[1]) == "editing"
    assert "No teacher has" in unbound.run("lti", "teachers")
    assert "opened by Grace" in unbound.bind(linking=True)
    assert role_of(unbound, "grace") == "instructor"


def test_even_a_raised_teacher_sets_no_column(campus):
    enrol_nur(campus)
    link = {"custom": {"assignment": "hw1"}, "column": campus.lms.add_column(scoreMaximum=2)}
    campus.launch("nur", link)
    campus.run("lti", "role", campus.account("Nur", "teachers"), "instructor")
    campus.launch("nur", link)
    assert "No column in the LMS: hw1" in campus.run("lti", "status")
    campus.launch("grace", link)
    assert "No column" not in campus.run("lti", "status")


def test_a_teacher_who_has_launched_is_never_added(campus):
    enrol_nur(campus)
    campus.launch("nur")
    enrol_nur(campus, roles=LEARNER)  # as when they switch role, to see what students see
    assert refusal(campus.launch("nur")[1]) == "roster"
    report = campus.run("lti", "roster")
    assert "3 of 3" in report and "Nur" not in report
    assert (campus.school.root / "roster.csv").read_text(encoding="utf-8") == ROSTER


@pytest.mark.parametrize("number", ["900", "STAFF/9", None])
def test_the_first_launch_undoes_being_added(campus, number):
    enrol_nur(campus, number)
    assert "Added 1" in campus.run("lti", "roster")
    campus.run("generate", "hw1")
    campus.place()
    campus.run("mark", "hw1", "001", "1")
    before = open_course(campus.school.root).students
    assert role_of(campus, "nur") == "ta"
    course = open_course(campus.school.root)
    assert course.students[:3] == before[:3]
    assert [each.student.id for each in grades(course.assignment("hw1"))] == ["001", "002", "007"]
    assert campus.pass_back() == {"ada": 1}
    assert "3 of 3" in campus.run("lti", "roster")
    assert active(campus) == ["001", "002", "007"]
    for told in (campus.run("lti", "status"), campus.launch("grace")[1].text):
        assert "Nur Uydurma (nur) is a teacher in Moodle" in told and "now inactive" in told
    campus.run("lti", "role", campus.account("Nur", "teachers"), "auto")
    assert "Nur" not in campus.run("lti", "status")


@pytest.mark.parametrize("sign", ["work", "mark", "team", "name"])
def test_a_row_that_may_be_a_real_students_stays(campus, sign):
    enrol_nur(campus)
    campus.run("lti", "roster")
    campus.place()
    path = campus.school.root / "roster.csv"
    if sign == "work":
        campus.run("generate", "hw1")
        campus.school.hand_in("900", RIGHT)
    elif sign == "mark":
        campus.run("mark", "hw1", "900", "1")
    else:
        row = "Nur Uydurma,nur@school.invalid,nur,red" if sign == "team" else "Can Invented,,,"
        path.write_text(f"id,name,email,username,team\n900,{row}\n", encoding="utf-8")
    roster = path.read_bytes()
    assert role_of(campus, "nur") == "ta"
    send_now(open_course(campus.school.root), again=False)
    assert not any(path.endswith("/scores") for path in campus.lms.seen)
    assert path.read_bytes() == roster
    assert "If 900 is no student" in campus.run("lti", "status")


def test_a_student_whose_id_a_teacher_had_gets_in(campus):
    ada = campus.lms.users.pop("ada")
    campus.lms.enrol("nur", "Ada Invented", "001", TA, email="ada@school.invalid")
    assert "3 of 3" in campus.run("lti", "roster")
    campus.launch("nur")
    assert active(campus) == ["001", "002", "007"]
    campus.lms.users["ada"] = ada
    assert role_of(campus, "ada") == "student"
    assert "is a teacher" not in campus.run("lti", "status")


def test_staff_can_say_that_a_teacher_is_also_a_student(campus):
    as_student, _ = campus.launch("ada")
    campus.lms.users["ada"]["roles"] = TA
    as_teacher, _ = campus.launch("ada")
    assert (rights(as_student), rights(as_teacher)) == (None, "ta")
    campus.run("lti", "link", campus.account("Ada", "teachers"), "001")
    assert (rights(as_teacher), role_of(campus, "ada")) == (None, "student")


def test_a_broken_roster_is_left_alone_and_keeps_no_teacher_out(campus):
    enrol_nur(campus)
    campus.run("lti", "roster")
    campus.launch("ada")
    path = campus.school.root / "roster.csv"
    path.write_text("id,name\n,No Id\n", encoding="utf-8")
    assert role_of(campus, "nur") == "ta"
    assert path.read_text(encoding="utf-8") == "id,name\n,No Id\n"


@pytest.mark.parametrize(
    ("issuer", "kept", "offers"),
    [
        ("https://moodle.invalid", ["001", "owner", "tuna"], 0),
        ("https://canvas.instructure.com", ["001", "nur", "owner", "tuna"], 1),
    ],
)
def test_an_upgrade_ends_what_a_moodle_launch_gave_too_freely(tmp_path, issuer, kept, offers):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as old:
        for script in MIGRATIONS[:4]:
            old.executescript(script.read_text(encoding="utf-8"))
        old.executescript(f"""
            PRAGMA user_version = 4;
            INSERT INTO lti_platforms VALUES (1, '{issuer}', 'c', '[]', '', '', '', '', '[]');
            INSERT INTO lti_contexts VALUES (1, 1, 'd', 'a', 'A', NULL, '', '', '', '', NULL, ''),
                (2, 1, 'd', 'b', 'B', 'code', 'nur', '', '', '', NULL, '');
            INSERT INTO lti_accounts VALUES (7, 1, 'nur', 'Nur', '900', '');
            INSERT INTO links VALUES ('a', 'instructor', 'owner', NULL);
            INSERT INTO sessions VALUES ('a', 'instructor', 'owner', '2999'),
                ('b', 'instructor', 'nur', '2999'), ('c', 'ta', 'tuna', '2999'),
                ('d', 'student', '001', '2999');
        """)
    with closing(Database(tmp_path / "old.sqlite")) as database:
        assert sorted(row[0] for row in database.execute("SELECT subject FROM sessions")) == kept
        assert database.one("SELECT count(*) FROM lti_contexts")[0] == 1 + offers
        assert LmsAccounts(database).all() == [LmsAccount(1, "nur", "Nur", "900", id=7)]
