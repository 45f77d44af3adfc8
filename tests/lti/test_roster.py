"""Names and Roles, and telling which student an account is."""

from tests.lti.campus import on_canvas, refusal, soup
from tests.lti.lms import TA, TEST_STUDENT
from tests.web.sites import ROSTER as SAMPLE


def students(campus):
    return {each.id: each.name for each in campus.school.site.course.students}


def whose(campus, sub, link=None):
    return soup(campus.launch(sub, link)[1]).select_one(".whoami").text


@on_canvas
def test_every_page_of_students_comes_in_and_nobody_else(campus):
    lms = campus.lms
    lms.enrol("tuna", "Tuna Invented", "900", TA)
    lms.enrol("test", "Test Student", roles=TEST_STUDENT)
    lms.enrol("left", "Gone Invented", "901", status="Inactive")
    lms.enrol("formula", "=1+1, <b>", "CSC/2027/1")
    lms.enrol("moodler", "Can Uydurma", ext_user_username="cuydurma")
    lms.enrol("private", None)
    before = students(campus)
    assert "6 of 6 students are linked" in campus.run("lti", "roster")
    added = {key: name for key, name in students(campus).items() if key not in before}
    (made,) = (key for key in added if key.startswith("lti-"))
    assert added == {"CSC-2027-1": "=1+1, <b>", "cuydurma": "Can Uydurma", made: ""}
    assert (whose(campus, "formula"), whose(campus, "private")) == ("=1+1, <b>", made)
    content = (campus.school.root / "roster.csv").read_bytes()
    lms.users["ada"]["status"] = "Inactive"
    assert "No longer students there: 001" in campus.run("lti", "roster")
    assert (campus.school.root / "roster.csv").read_bytes() == content
    assert lms.seen.count(lms.token_path) == 2  # one for each command, of five pages


def test_the_sample_roster_gives_way(campus):
    (campus.school.root / "roster.csv").write_text(SAMPLE, encoding="utf-8")
    campus.lms.enrol("isil", "Someone Else", "007")
    assert refusal(campus.launch("isil")[1]) == "roster"
    assert "3 of 3" in campus.run("lti", "roster")
    assert whose(campus, "isil") == "Someone Else"


def test_a_name_or_an_email_links_nobody_unless_asked(campus):
    campus.lms.enrol("ada", "Ada Invented", email="ADA@school.invalid")
    campus.lms.enrol("deniz", "Deniz Madeup")
    assert refusal(campus.launch("ada")[1]) == "roster"
    report = campus.run("lti", "roster")
    assert "1 of 3" in report
    assert "only its name or e-mail is that of 002" in report
    assert list(students(campus)) == ["001", "002", "007"]
    assert "2 of 3" in campus.run("lti", "roster", "--by-email")
    assert whose(campus, "ada") == "Ada Invented"
    assert refusal(campus.launch("deniz")[1]) == "roster"
    campus.run("lti", "link", campus.account("Deniz"), "002")
    assert whose(campus, "deniz") == "Deniz Madeup"


def test_an_id_that_two_accounts_claim_links_neither(campus):
    campus.lms.enrol("twin", "Ada Invented", "001", ext_user_username="twin")
    campus.lms.enrol("deniz", "Quite Different", "002")
    for sub in ("twin", "ada", "deniz"):
        assert refusal(campus.launch(sub)[1]) == "roster"
    report = campus.run("lti", "roster")
    assert "has the same id" in report
    assert "but has the name Quite Different" in report
    assert list(students(campus)) == ["001", "002", "007"]


def test_a_link_outlasts_changed_ids_and_moves_only_by_hand(campus):
    ada, _ = campus.launch("ada")
    campus.lms.enrol("ada", "Deniz Madeup", "002")
    assert whose(campus, "ada") == "Ada Invented"
    campus.lms.enrol("new", "Ada Invented", "001", ext_user_username="again")
    assert refusal(campus.launch("new")[1]) == "roster"
    assert "001 is linked to another account" in campus.run("lti", "status")
    campus.run("lti", "link", campus.account("(again)"), "001")
    assert not ada.is_signed_in
    assert whose(campus, "new") == "Ada Invented"
    assert refusal(campus.launch("ada")[1]) == "roster"
    assert "no account 99" in campus.run("lti", "link", "99", "001", succeeds=False)


def test_a_launch_links_by_canvas_id_without_the_list_and_not_those_who_left(campus):
    roster = "id,name,canvas_id,active\n001,Ada Invented,4711,\n002,Deniz Madeup,,no\n"
    (campus.school.root / "roster.csv").write_text(roster, encoding="utf-8")
    campus.lms.trouble = lambda path: ("not allowed", 403) if path == "/members" else None
    campus.lms.enrol("ada", "Ada Invented")
    assert whose(campus, "ada", {"custom": {"canvas_user_id": 4711}}) == "Ada Invented"
    assert refusal(campus.launch("deniz")[1]) == "inactive"
    assert "403 not allowed" in campus.run("lti", "roster", succeeds=False)


def test_the_token_goes_to_no_other_host(campus, open_lms):
    other = open_lms(campus.lms.tool)
    campus.lms.next_host = other.url
    assert "is not given its token" in campus.run("lti", "roster", succeeds=False)
    moved = ("", 307, {"Location": f"{other.url}/members"})
    campus.lms.trouble = lambda path: moved if path == "/members" else None
    assert "307" in campus.run("lti", "roster", succeeds=False)
    assert other.seen == []
    assert campus.run("lti", "accounts") == ""


def test_a_list_that_is_endless_foreign_or_no_json_changes_nothing(campus):
    ours = {"context": {"id": "data-101"}, "members": []}
    for answer, message in [
        ((ours, {"Link": '</members>; rel="next"'}), "do not end"),
        ({"context": {"id": "history"}, "members": []}, "another course"),
        ("<html>", "other than JSON"),
    ]:
        campus.lms.trouble = lambda path, answer=answer: answer if path == "/members" else None
        assert message in campus.run("lti", "roster", succeeds=False)
    assert campus.run("lti", "accounts") == ""
