"""What can happen in a term. A step acts as a user would, and tells the model what it did.

To add one, write it here and list it in `test_any_order.py`. One that does not apply does nothing.
"""

from copy import deepcopy
from datetime import timedelta
from functools import wraps

from tests.term.whole_term import checks
from tests.term.whole_term.deliveries import DELIVERIES, check_static_site
from tests.term.whole_term.model import DAY, DUE, REAL, Work
from tests.term.whole_term.notebooks import worked_on
from tests.term.whole_term.states import states
from tests.web.sites import Visitor


def step(action):
    """Let five minutes pass, act, and check everything. A failure tells the story so far."""

    @wraps(action)
    def take(term, *given, **named):
        written = [*map(repr, given), *(f"{key}={value!r}" for key, value in named.items())]
        term.story.append(f"{action.__name__}({', '.join(['term', *written])})")
        term.tick()
        try:
            action(term, *given, **named)
            checks.check(term)
        except Exception as error:
            error.add_note("\n".join(["The story:", *term.story]))
            raise
        term.reached.update(states(term.model, term.now))

    return take


def student_step(action):
    """A step that concerns one student, who must be in the course."""

    @wraps(action)
    def act(term, who, *given, **named):
        if who in term.model.students:
            action(term, who, *given, **named)

    return step(act)


@step
def wait(term, days):
    term.tick(timedelta(days=days))


@student_step
def hand_in(term, who, what, route, fetched=True):
    """``what`` is a kind of work, or "again", "on the first data" or "in a teammate's notebook"."""
    model, earlier = term.model, [w for w in term.routes[route].works if w.sender == who]
    handout, kind = model.handouts[who][-1], what
    if what == "another's":
        handout = model.handouts["ada" if who == "cem" else "cem"][-1]
    elif what == "in a teammate's notebook":
        mate = next((each for each in model.team(who) if each != who), who)
        handout, kind = model.handouts[mate][-1], "right"
    elif what in ("on the first data", "again"):
        handout, kind = model.handouts[who][0], "right"
    content = worked_on(handout, kind, term.now)
    if what == "again" and earlier and term.routes[route].offers(last := earlier[-1]):
        handout, kind, content = last.handout, last.kind, last.content
    term.routes[route].hand_in(Work(who, kind, route, term.now, content, handout))
    if fetched:
        term.tick()
        term.routes[route].fetch()


@step
def fetch(term, route):
    term.routes[route].fetch()


@step
def grade_the_handouts(term):
    """Staff point `grade` at the folder of blank notebooks."""
    folders = [term.root / "release/hw1" / term.model.ids[name] for name in term.model.students]
    term.run("grade", "hw1", *folders)
    for name in term.model.students:
        blank = term.model.handouts[name][-1]
        work = Work(name, "blank", "release/", term.now, blank, blank, is_timed=False)
        term.model.take_in(work, term.now)


@step
def send(term, what):
    DELIVERIES[what](term)


@student_step
def extend(term, who, days, by="command"):
    """Until so many days after the class's deadline. With none, withdraw the extension."""
    until, student_id = DUE + days * DAY, term.model.ids[who]
    if not term.model.settings.has_due:
        return
    if by == "lms":
        if until > term.lms_dates.get(who, DUE):
            term.lms_dates[who] = until
        return
    if by == "site":
        text = f"{until:%Y-%m-%dT%H:%M}" if days else ""
        _post(term, f"students/{student_id}/extension", until=text)
    else:
        term.run("extend", "hw1", student_id, f"{until:%Y-%m-%d %H:%M}" if days else "--undo")
    term.model.extensions[who] = until
    if not days:  # that also withdraws the LMS's date, until the LMS gives it again
        term.model.lms_dates.pop(who, None)


@student_step
def excuse(term, who, by="command"):
    """Or count the assignment again, for one who is excused."""
    student_id, undo = term.model.ids[who], who in term.model.excused
    if by == "site":
        _post(term, f"students/{student_id}/excusal", excused="" if undo else "yes")
    else:
        term.run("excuse", "hw1", student_id, *["--undo"] * undo)
    term.model.excused ^= {who}


@student_step
def redraw(term, who):
    if term.model.sees_solutions(who, term.now):
        assert "Extend their" in term.attempt("redraw", "hw1", term.model.ids[who]).output
    elif not term.model.left & set(term.model.team(who)):
        for mate in term.model.team(who) if term.model.were_solutions_out else ():
            term.model.withdrawn |= dict.fromkeys(term.model.handouts[mate], term.now)
        term.run("redraw", "hw1", term.model.ids[who])
        term.note_handouts()


@student_step
def choose(term, who, kind):
    """Staff look through the attempts for one of this kind, and say that it counts."""
    model, student_id = term.model, term.model.ids[who]
    works = model.works_of(who)
    contents = [each.content for each in works]
    plain = {
        each.content: each
        for each in works
        if each.kind == kind in REAL and contents.count(each.content) == 1
        if not (model.is_after_release(each) or each.is_marked_late)
    }
    for number in range(1, 2 * len(works) + 1) if plain else ():
        file = term.visitor().get(f"/staff/hw1/students/{student_id}/attempts/{number}/file")
        if work := plain.get(file.data):
            term.run("choose", "hw1", student_id, number)
            model.passed_over = (model.passed_over | set(works)) - {work}
            model.chosen_among |= set(works)
            return


@step
def release(term, what="solutions", anyway=False, by="command"):
    model = term.model
    what = what if model.settings.exam else "solutions"
    if by == "site":
        is_done = "Released." in _post(term, "release", what=what, anyway="yes" * anyway)
    else:
        options = ["--feedback-only"] * (what == "feedback") + ["--anyway"] * anyway
        is_done = term.attempt("release", "hw1", *options).exit_code == 0
    allowed = {True} if anyway else model.may_release(term.now)
    assert is_done in allowed, f"the release is {'allowed' if is_done else 'refused'}, wrongly"
    if not is_done:
        term.reached.add("a release is refused")
        return
    model.release_changes += [] if model.released else [term.now]
    model.released.add(what)
    model.were_solutions_out |= what == "solutions"
    for name, outcome in checks.exported(term).items():
        checks.files(term, name, outcome, is_fresh=True)


@step
def withdraw(term, by="command"):
    if term.model.released:
        if by == "site":
            _post(term, "release", what="nothing")
        else:
            term.run("release", "hw1", "--undo")
        term.model.released.clear()
        term.model.release_changes.append(term.now)
        check_static_site(term, is_fresh=False)


@step
def edit_roster(term, how, who="ada"):
    model = term.model
    if how == "join":
        model.ids.setdefault("dora", "012")
    elif how == "leave or return" and who in model.ids and model.students != [who]:
        model.left ^= {who}
    term.write_roster(order=reversed if how == "reorder" else list)
    term.run("generate", "hw1")
    term.run("grade", "hw1")
    term.note_handouts()


@student_step
def change_id(term, who):
    old, before = term.model.ids[who], checks.exported(term)
    term.model.ids[who] = new = f"x{old}"
    term.write_roster()
    result = term.attempt("generate", "hw1")
    assert result.exit_code and "fitgrade rename" in result.output, "a changed id is not refused"
    term.run("rename", old, new)
    term.run("generate", "hw1")
    term.note_handouts()
    assert checks.exported(term) == before, "renaming a student changed a grade"


@step
def back_up(term):
    path = term.folder / f"backup-{len(term.story)}.zip"
    term.run("backup", "-o", path)
    term.backup = path, deepcopy(term.model), checks.exported(term)


@step
def restore(term):
    """The LMSs keep what they have, so work that came since can be fetched again."""
    if term.backup:
        (path, model, outcomes), links, visitors = term.backup, term.links, term.visitors
        term.run("restore", path, root := term.folder / f"restored-{len(term.story)}")
        term.model = deepcopy(model)
        term.move_to(root)
        assert checks.exported(term) == outcomes, "a restored backup has other grades"
        for link in links:
            status = Visitor(term.server.app).post("/sign-in", link=link).status_code
            assert status != 303, "a link from before works in a restored backup"
        for visitor in visitors.values():
            visitor.client.application = term.server.app
            page = visitor.get("/", follow_redirects=True)
            assert page.request.path == "/sign-in", "a session from before works in a backup"
        term.reached.add("a backup is restored")


def _post(term, path, **fields):
    """Send one of the staff's forms, and return the page that follows."""
    response = term.visitor().post(f"/staff/hw1/{path}", **fields)
    assert response.status_code == 303, f"the site answers {response.status_code} to {path}"
    return term.visitor().get(response.location).text
