"""Adding LTI to the site. It does nothing until a platform is registered."""

from flask import Flask

from fitgrade.web.guards import open_to_other_sites
from fitgrade.web.lti import pages, status_page
from fitgrade.web.lti.keys import KeySets
from fitgrade.web.lti.passback import Passback
from fitgrade.web.lti.services import Services
from fitgrade.web.site import Site


def install_lti(app: Flask, site: Site) -> None:
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(status_page.blueprint)
    open_to_other_sites(app, pages.blueprint)
    services = Services(site.course.root)
    app.extensions.update(lti_key_sets=KeySets(), lti_services=services)
    site.workers.add("Grade passback", Passback(site, services).step, every=5)
