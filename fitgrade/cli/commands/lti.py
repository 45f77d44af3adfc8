"""``fitgrade lti``"""

from typing import TYPE_CHECKING, Literal

import click

from fitgrade.cli.group import cli
from fitgrade.terminal import say, some
from generator.errors import UserError

if TYPE_CHECKING:
    from fitgrade.web.lti.status import Status
    from grader.course import Course

_NUMBER = click.IntRange(1, 2**31)
_SIGNS_OUT = "Its linked accounts are forgotten, and everyone must sign in again. Go on?"


@cli.group()
def lti() -> None:
    """Let students come in from an LMS, and send their grades back (LTI 1.3).

    The steps are `setup`, `add`, `bind` and `roster`. `fitgrade serve` does the rest.
    """


@lti.command()
@click.argument("lms", type=click.Choice(["canvas", "moodle", "other"], case_sensitive=False))
@click.option("--url", help="The site's address.  [default: where it was last served]")
def setup(lms: str, url: str | None) -> None:
    """Make the tool's key, and print what to enter in the LMS."""
    from fitgrade.web.address import Address
    from fitgrade.web.links import last_address
    from fitgrade.web.lti.instructions import instructions
    from fitgrade.web.lti.keys import make_key

    course = _course()
    address = Address.parse(url) if url else last_address(course.gradebook.database)
    text = instructions(lms, course.title, address)
    make_key(course.root)
    say(text)
    if lms == "canvas":
        say("\nPaste that under Admin, Developer Keys, LTI Key, Paste JSON.", err=True)
        say(f"The redirect URI is {address.url}/lti/launch.", err=True)
    say("\nThen give `fitgrade lti add` the client id and the deployment id.", err=True)


@lti.command()
@click.option("--canvas", metavar="URL", help="Your school's Canvas, if Instructure hosts it.")
@click.option("--moodle", metavar="URL", help="Your Moodle: what it calls the platform ID.")
@click.option("--client-id", required=True, metavar="ID", help="As the LMS shows it.")
@click.option(
    "--deployment", required=True, multiple=True, metavar="ID", help="As the LMS shows it; repeats."
)
@click.option("--issuer", metavar="URL", help="For another LMS: its issuer, exactly.")
@click.option("--login-url", metavar="URL", help="For another LMS: its authorization address.")
@click.option("--keys-url", metavar="URL", help="For another LMS: its public key set.")
@click.option("--token-url", metavar="URL", help="For another LMS: its access token address.")
@click.option("--audience", metavar="TEXT", help="Of a token request.  [default: the token URL]")
@click.option(
    "--site", multiple=True, metavar="URL", help="Another host of the LMS's services; repeats."
)
def add(
    canvas: str | None,
    moodle: str | None,
    client_id: str,
    deployment: tuple[str, ...],
    audience: str | None,
    site: tuple[str, ...],
    **given: str | None,
) -> None:
    """Register an LMS. Run it again to add a deployment or a site, or to mend an address."""
    from fitgrade.web.lti import platforms
    from fitgrade.web.lti.keys import make_key
    from grader.course.gradebook.lti.platforms import Platform

    if canvas and moodle:
        raise UserError("Give --canvas or --moodle, not both.")
    home = (canvas or moodle or "").strip()
    preset = platforms.canvas_preset if canvas else platforms.moodle_preset
    urls = (preset(home) if home else {}) | {k: v.strip() for k, v in given.items() if v}
    if lacking := [f"--{name.replace('_', '-')}" for name in given if name not in urls]:
        raise UserError(f"Give --canvas or --moodle, or else also {', '.join(lacking)}.")
    platform = Platform(
        issuer=urls["issuer"],
        client_id=client_id.strip(),
        deployments=tuple(each.strip() for each in deployment),
        login_url=urls["login_url"],
        keys_url=urls["keys_url"],
        token_url=urls["token_url"],
        audience=audience or urls["token_url"],
        sites=tuple(each.strip() for each in (home, *site) if each),
    )
    course = _course()
    platform = platforms.register(course.gradebook.database, platform)
    make_key(course.root)
    say(f"Platform {platform.id} is {platform.issuer}, with client id {platform.client_id}.")
    say("Now open fitgrade from your course in the LMS. It shows a code for `fitgrade lti bind`.")


@lti.command()
@click.argument("code")
@click.option("--yes", is_flag=True, help="Do not ask.")
def bind(code: str, yes: bool) -> None:
    """Connect a course in the LMS to this one.

    CODE is shown to its instructor when they open fitgrade from it. Its instructors and TAs become
    staff here, so never use a code that someone else sends you.
    """
    from fitgrade.web.lti import contexts
    from grader.course.gradebook.lti.contexts import Contexts

    database = _course().gradebook.database
    context = contexts.offered(database, code)
    say(f"That is {context.title}, at {context.platform.issuer}, opened by {context.offered_by}.")
    if yes or click.confirm("Let its instructors and TAs see all work and grades?", abort=True):
        Contexts(database).bind(context)
    say("Connected. Next: `fitgrade lti roster`.")


@lti.command()
@click.option("--by-email", is_flag=True, help="Also link by e-mail, if users cannot change it.")
def roster(by_email: bool) -> None:
    """Add the LMS's students to roster.csv, and link their accounts. Nobody is removed."""
    from fitgrade.web.lti.roster import pull_roster
    from fitgrade.web.lti.services import Services
    from fitgrade.web.lti.status import status_of
    from grader.course.gradebook.lti.contexts import Contexts

    course = _connected_course()
    services = Services(course.root)
    for context in Contexts(course.gradebook.database).bound():
        for line in pull_roster(_course(), services, context, by_email=by_email):
            say(line)
    _say_accounts(status_of(_course()))


@lti.command()
def accounts() -> None:
    """List the students' LMS accounts, and whom each is linked to."""
    from grader.course.gradebook.lti.accounts import LmsAccounts

    course = _course()
    for each in LmsAccounts(course.gradebook.database).all():
        if not each.role:
            student = course.students_by_key.get(each.student or "")
            whose = student.id if student else f"nobody: {each.doubt or 'gone from roster.csv'}"
            say(f"{each.id:>4}  {each.label} → {whose}")


@lti.command()
@click.argument("account", type=_NUMBER)
@click.argument("student")
def link(account: int, student: str) -> None:
    """Say which student an LMS account is. ACCOUNT is its number in `fitgrade lti accounts`."""
    from fitgrade.web.lti.accounts import link_by_hand
    from grader.roster import find_student
    from grader.roster.search import describe

    course = _course()
    found = find_student(course.students, student)
    say(f"{link_by_hand(course.gradebook.database, account, found)} is now {describe([found])}.")
    if not found.active:
        say("They cannot sign in until you set `active` to yes in roster.csv.")


@lti.command()
def teachers() -> None:
    """List the teachers who have come from Moodle, and the role of each here."""
    from grader.course.gradebook.lti.accounts import LmsAccounts

    found = [each for each in LmsAccounts(_course().gradebook.database).all() if each.role]
    for each in found:
        say(f"{each.id:>4}  {each.label} → {each.role}{', set by hand' if each.given_role else ''}")
    if not found:
        say("No teacher has opened fitgrade from a connected Moodle course yet.")


@lti.command()
@click.argument("account", type=_NUMBER)
@click.argument("role", type=click.Choice(["instructor", "ta", "auto"], case_sensitive=False))
def role(account: int, role: Literal["instructor", "ta", "auto"]) -> None:
    """Raise a Moodle teacher to instructor, or lower them to TA.

    ACCOUNT is their number in `fitgrade lti teachers`. With `auto`, Moodle decides again: editing
    teachers are instructors, and the others are TAs. A change of role signs them out.
    """
    from fitgrade.web.lti.teachers import give_role

    teacher = give_role(_course().gradebook.database, account, None if role == "auto" else role)
    say(f"{teacher.label} is now {'a TA' if teacher.role == 'ta' else 'an instructor'}.")


@lti.command()
def status() -> None:
    """Show the platforms, the connected courses, and which scores are stuck."""
    from grader.course.gradebook.lti.contexts import Contexts
    from grader.course.gradebook.lti.platforms import Platforms

    course = _course()
    database = course.gradebook.database
    for each in Platforms(database).all():
        say(f"Platform {each.id}: {each.issuer}, client id {each.client_id}")
        say(f"  deployments: {', '.join(each.deployments)}")
        say(
            f"  addresses: {' '.join((each.login_url, each.keys_url, each.token_url, *each.sites))}"
        )
    for context in Contexts(database).bound():
        say(f"LMS course {context.id}: {context.title}, on platform {context.platform.id}")
    if Contexts(database).bound():
        _say_scores(course)
    else:
        say("No course in an LMS is connected. `fitgrade lti --help` gives the steps.")


@lti.command()
@click.option("--again", is_flag=True, help="Also those sent before, as after a restore.")
def send(again: bool) -> None:
    """Send the waiting and refused scores now. The site does this by itself while it runs."""
    from fitgrade.web.lti.passback import send_now

    course = _connected_course()
    send_now(course, again=again)
    if not _say_scores(course):
        raise SystemExit(1)


@lti.command()
@click.argument("number", type=_NUMBER)
@click.confirmation_option(prompt=_SIGNS_OUT, help="Do not ask.")
def unbind(number: int) -> None:
    """Disconnect an LMS course, by its NUMBER in `fitgrade lti status`. Work and grades stay."""
    from fitgrade.web.lti import contexts

    contexts.unbind(_course().gradebook.database, number)
    say(f"LMS course {number} is disconnected.")


@lti.command()
@click.argument("number", type=_NUMBER)
@click.confirmation_option(prompt=_SIGNS_OUT, help="Do not ask.")
def remove(number: int) -> None:
    """Forget a platform and its courses, by its NUMBER in `fitgrade lti status`."""
    from fitgrade.web.lti import contexts

    contexts.unregister(_course().gradebook.database, number)
    say(f"Platform {number} is removed.")


@lti.command("new-key")
def new_key() -> None:
    """Replace the tool's key. The LMS fetches the new one from the site.

    After a restore, nobody comes in from an LMS until this is run.
    """
    from fitgrade.web.lti.keys import KEY_FILE, make_key
    from grader.course.gradebook.lti.contexts import Contexts

    course = _course()
    make_key(course.root, replace=True)
    say(f"{KEY_FILE} is new. Scores wait until the LMS has fetched it.")
    for context in Contexts(course.gradebook.database).bound():
        say(f"{context.title} is let in. To end that: fitgrade lti unbind {context.id}")


def _course() -> "Course":
    from grader.course import open_course

    return open_course()


def _connected_course() -> "Course":
    from grader.course.gradebook.lti.contexts import Contexts

    course = _course()
    if not Contexts(course.gradebook.database).bound():
        raise UserError("No course in an LMS is connected. `fitgrade lti --help` gives the steps.")
    return course


def _say_scores(course: "Course") -> bool:
    """Whether none is stuck."""
    from fitgrade.web.lti.status import status_of

    found = status_of(course)
    for name, n in found.scores.items():
        say(f"{name}: {n['sent']} sent, {n['waiting']} waiting, {n['refused']} refused")
    if found.without_column:
        say(f"No column in the LMS: {', '.join(found.without_column)}")
    for trouble in found.stuck:
        say(f"Stuck: {', '.join(trouble.who)}. {trouble.what}")
    _say_accounts(found)
    return not found.stuck


def _say_accounts(found: "Status") -> None:
    for notice in found.mistaken:
        say(notice)
    for trouble in found.unlinked:
        say(f"{some(trouble.who)}. {trouble.what}.")
    if found.unlinked:
        say("`fitgrade lti link ACCOUNT STUDENT` links an account by hand.")
