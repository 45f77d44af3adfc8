"""The site's one style sheet and one script. Nothing is fetched from elsewhere."""

from functools import cache
from pathlib import Path

from flask import Blueprint, Response, request
from werkzeug import Response as Reply

from fitgrade.web.access import public
from grader import copying, feedback, report
from grader.formats import html

blueprint = Blueprint("assets", __name__, url_prefix="/assets")

_STATIC = Path(__file__).parent / "static"
_STYLE_SHEETS = (
    html.STATIC / "base.css",
    html.STATIC / "notebook.css",
    Path(feedback.__file__).parent / "templates" / "feedback.css",
    report.STYLESHEET,
    copying.STYLESHEET,
    _STATIC / "site.css",
)


@blueprint.get("/site.css")
@public
def style() -> Reply:
    return _served(_STYLE_SHEETS, "text/css")


@blueprint.get("/site.js")
@public
def script() -> Reply:
    return _served((_STATIC / "site.js",), "text/javascript")


@blueprint.get("/icon.svg")
@public
def icon() -> Reply:
    return _served((_STATIC / "icon.svg",), "image/svg+xml")


def _served(paths: tuple[Path, ...], mimetype: str) -> Reply:
    response = Response(_joined(paths), mimetype=mimetype, headers={"Cache-Control": "max-age=600"})
    response.add_etag()
    return response.make_conditional(request)


@cache
def _joined(paths: tuple[Path, ...]) -> bytes:
    return b"\n".join(path.read_bytes() for path in paths)
