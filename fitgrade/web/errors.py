"""What a person reads when a request fails."""

import logging

from flask import Flask, Response, request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from fitgrade.web.access import current_person
from fitgrade.web.rendering import reader_language, render
from fitgrade.web.site import SiteStoppedError
from generator.errors import UserError
from generator.language import LANGUAGES, translatable, translate
from grader.course.gradebook.database import LostGradebookError

_log = logging.getLogger(__name__)

_STALE = translatable("That page was out of date, so nothing was saved. Reload it and try again.")
_OUR_FAULT = translatable("Something went wrong on our side. Try again, and tell the staff.")
_NOT_UNDERSTOOD = translatable("That request was not understood. Go back and try again.")
_LOST = translatable(
    "The course's gradebook is lost, so the site has stopped. Tell the staff, who must restore it."
)
_STOPPED = translatable("The site has stopped until the course's files are mended. Tell the staff.")
_CAUSES = {
    401: translatable("You are not signed in. Open your private link, or come from the LMS."),
    403: translatable("This page is not for you."),
    404: translatable("There is no such page."),
    413: translatable("That is too large, and was not saved. A file may take up to 50 MB."),
    429: translatable("That is too many in a short time. Wait a few minutes and try again."),
    500: _OUR_FAULT,
    503: translatable("The site is busy. Try again in a minute."),
}


def install_error_pages(app: Flask) -> None:
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(UserError, _explained)
    app.register_error_handler(LostGradebookError, _stopped)
    app.register_error_handler(SiteStoppedError, _stopped)


def error_page(text: str, status: int) -> tuple[str, int]:
    """``text`` is plain, and already in the reader's language."""
    return render("error.html", text=text, status=status), status


def _refused(error: HTTPException) -> tuple[str, int]:
    status = error.code or 500
    cause = _STALE if isinstance(error, CSRFError) else _CAUSES.get(status, _NOT_UNDERSTOOD)
    return error_page(translate(cause, reader_language()), status)


def _stopped(error: UserError) -> Response:
    """Plain text, and the same for all: without the course, nobody can be told from a stranger."""
    _log.error("%s", error)
    text = _LOST if isinstance(error, LostGradebookError) else _STOPPED
    language = request.accept_languages.best_match(LANGUAGES) or "en"
    return Response(translate(text, language), 503, mimetype="text/plain")


def _explained(error: UserError) -> tuple[str, int]:
    """Its message may quote a solution or name a classmate, so only staff read it."""
    if (person := current_person()) and person.is_staff:
        return error_page(str(error), 400)
    _log.error("%s", error)
    return error_page(translate(_OUR_FAULT, reader_language()), 500)
