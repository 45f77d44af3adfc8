"""Pages and downloads, in the reader's language."""

import re
from functools import cache
from io import BytesIO
from typing import Any

import jinja2
from flask import Response, get_flashed_messages, redirect, request, send_file, url_for
from flask_wtf.csrf import generate_csrf
from markupsafe import Markup, escape
from werkzeug import Response as Reply

from fitgrade.web.access import current_person, student_of
from fitgrade.web.site import current_site
from generator.language import LANGUAGES
from grader.formats.html import templates


def reader_language() -> str:
    """Staff read English. An English course greets a stranger in their browser's language."""
    person, course = current_person(), current_site().course
    if person is None and course.language(None) == "en":
        return request.accept_languages.best_match(LANGUAGES) or "en"
    return "en" if person and person.is_staff else course.language(student_of(person))


def render(template: str, /, **values: object) -> str:
    """A file of ``templates/``. ``base.html`` lists its blocks and what it is given."""
    site, person = current_site(), current_person()
    shared = {
        "course": site.course,
        "person": person,
        "me": student_of(person),
        "problems": list(site.problems.values()) if person and person.is_staff else [],
    }
    return _environment(reader_language()).get_template(template).render(shared | values)


def go(endpoint: str, /, **values: Any) -> Reply:
    """After a form, on to a page."""
    return redirect(url_for(endpoint, **values), 303)


def download(name: str, content: bytes) -> Response:
    """Saved and never shown, whatever it holds."""
    response = send_file(BytesIO(content), "application/octet-stream", True, name)
    response.headers["Cache-Control"] = "no-store"
    return response


def standalone(page: str) -> Response:
    """One of the offline pages, which carry their own styles. It gets no script and no origin."""
    policy = (
        "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
        "frame-ancestors 'none'"
    )
    return Response(page, mimetype="text/html", headers={"Content-Security-Policy": policy})


@cache
def _environment(language: str) -> jinja2.Environment:
    environment = templates(__package__, language)
    environment.globals.update(
        url_for=url_for, request=request, csrf=_csrf_field, messages=get_flashed_messages
    )
    environment.filters["clock"] = lambda moment: current_site().course.clock(moment)
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """Escaped, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _csrf_field() -> Markup:
    return Markup('<input type="hidden" name="csrf_token" value="{}">').format(generate_csrf())
