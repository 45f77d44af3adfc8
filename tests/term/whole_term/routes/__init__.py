"""The ways of handing in, by the names that steps give them."""

from tests.term.whole_term.routes.canvas_api import CanvasApi
from tests.term.whole_term.routes.downloads import CanvasZip, Moodle, NewFolder, SameFolder
from tests.term.whole_term.routes.git import Git
from tests.term.whole_term.routes.gradescope import Gradescope
from tests.term.whole_term.routes.site import Site

ROUTES = {
    "site": Site,
    "new folder": NewFolder,
    "same folder": SameFolder,
    "moodle": Moodle,
    "canvas zip": CanvasZip,
    "canvas api": CanvasApi,
    "gradescope": Gradescope,
    "git": Git,
}
