"""Which LMS courses are this course.

One deployment serves a whole school, so a valid launch proves little. An instructor's launch from
a new LMS course gets a code, and only someone at the server's command line can accept it.
"""

from fitgrade.web.lti.launches import Launch
from generator.errors import UserError
from grader.course.gradebook.access import Tokens
from grader.course.gradebook.database import Database
from grader.course.gradebook.lti.contexts import Context, Contexts
from grader.course.gradebook.lti.platforms import Platforms


def context_of(database: Database, launch: Launch, *, may_offer: bool) -> Context | None:
    """The launch's LMS course, if it is bound or offered. Its services' addresses are kept."""
    store = Contexts(database)
    known = store.get(launch.key)
    if may_offer and (known is None or known.code):
        store.offer(launch.key, launch.title, launch.member.label)
    store.set_services(launch.key, launch.members_url, launch.columns_url)
    return store.get(launch.key)


def offered(database: Database, code: str) -> Context:
    if found := Contexts(database).with_code(code.strip().lower()):
        return found
    raise UserError(
        f"No LMS course has the code {code!r}; a code lasts a day. Open fitgrade from your course "
        "in the LMS, as its instructor, and use the code on that page."
    )


def unbind(database: Database, number: int) -> None:
    _forget(Contexts(database), number, "LMS course")


def unregister(database: Database, number: int) -> None:
    _forget(Platforms(database), number, "platform")


def _forget(store: Contexts | Platforms, number: int, noun: str) -> None:
    with store.database.transaction():
        if not store.remove(number):
            raise UserError(f"There is no {noun} {number}. `fitgrade lti status` lists them.")
        Tokens(store.database, "sessions").end_all()  # a session does not say how it began
