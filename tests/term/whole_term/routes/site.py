"""Uploads to `fitgrade serve`."""

from bs4 import BeautifulSoup

from tests.term.whole_term.model import REAL
from tests.term.whole_term.routes.base import Route
from tests.term.whole_term.secrecy import check_secrecy


class Site(Route):
    def hand_in(self, work):
        super().hand_in(work)
        term = self.term
        response = term.visitor(work.sender).upload(work.content)
        allowed = {303 if is_taken else 409 for is_taken in term.model.site_takes(work)}
        status = response.status_code
        assert status in allowed, f"the site answers {status} to {work.kind} work, not {allowed}"
        if status == 303:
            self.take_in(work)
        else:
            assert BeautifulSoup(response.text, "html.parser").select("[role=alert]"), "no reason"
            check_secrecy(term, work.sender, "the site's refusal", response.text)
            term.reached.add(f"the site refuses {'real' if work.kind in REAL else work.kind} work")
        term.server.grade_uploads()

    def fetch(self):
        """Uploads are in the gradebook already."""
