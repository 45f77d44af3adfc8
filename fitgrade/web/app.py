"""Putting the site together."""

import hmac

from flask import Flask

from fitgrade.web import assets, desk, portal, practice, sign_in, staff, student_record
from fitgrade.web.address import behind
from fitgrade.web.errors import install_error_pages
from fitgrade.web.guards import install_guards
from fitgrade.web.lti.plugin import install_lti
from fitgrade.web.marking import Claims
from fitgrade.web.reviews import LOOK_EVERY_SECONDS, Reviews
from fitgrade.web.site import Site
from fitgrade.web.uploads import UploadQueue


def create_app(site: Site) -> Flask:
    """The pages, with their workers added to ``site`` but not started."""
    app = Flask(__name__, static_folder=None)
    app.extensions["fitgrade"] = site
    _set_cookie_rules(app, site)
    install_guards(app)
    install_error_pages(app)
    for part in (assets, sign_in, portal, practice, staff, student_record, desk):
        app.register_blueprint(part.blueprint)
    queue = UploadQueue(site)
    app.extensions.update(uploads=queue, claims=Claims())
    for number in range(site.engine.jobs):
        site.workers.add(f"Grader {number + 1}", queue.grade_next, every=10)
    site.workers.add("Stopper", queue.stop_those_set_aside, every=1)
    site.workers.add("Copy review", Reviews(site).step, every=LOOK_EVERY_SECONDS)
    install_lti(app, site)
    app.wsgi_app = behind(site.address, app.wsgi_app)  # type: ignore[method-assign, assignment]
    return app


def _set_cookie_rules(app: Flask, site: Site) -> None:
    secret, is_secure = site.course.secret.encode(), site.address.is_secure
    # Cookies ignore ports, so two courses on one machine need a name each.
    name = f"fitgrade-{hmac.digest(secret, b'cookie name', 'sha256').hex()[:8]}"
    app.config.update(
        SECRET_KEY=hmac.digest(secret, b"cookie key", "sha256"),
        SESSION_COOKIE_NAME=f"__Host-{name}" if is_secure else name,
        SESSION_COOKIE_SECURE=is_secure,
        SESSION_COOKIE_SAMESITE="Lax",
    )
