"""A platform's services. A token is kept for its registration, and goes only to its hosts."""

import re
import secrets
import time
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from fitgrade.lms.http import HttpResponse, ServiceError, UnavailableError, origin, request_once
from fitgrade.web.lti.keys import tool_key
from fitgrade.web.lti.platforms import owns
from fitgrade.web.lti.vocabulary import text
from generator.errors import UserError
from grader.course.gradebook.lti.platforms import Platform

MOST_PAGES = 1_000
_EXPIRY_MARGIN_SECONDS = 60


class Services:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._tokens: dict[tuple[Platform, str], tuple[str, float]] = {}

    def request(
        self,
        platform: Platform,
        scope: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
    ) -> HttpResponse:
        """A POST if there is a ``body``."""
        if not owns(platform, url):
            raise ServiceError(
                f"The LMS points to {origin(url) or 'an address that is not https'}, which is not "
                "given its token. If that is the LMS too, repeat `fitgrade lti add` with --site."
            )
        method = "GET" if body is None else "POST"
        send = partial(request_once, method, url, headers=headers, data=body)
        answer = send(self._token(platform, scope))
        if answer.status == 401:  # revoked before its time
            self._tokens.pop((platform, scope), None)
            answer = send(self._token(platform, scope))
        return answer

    def pages(
        self, platform: Platform, scope: str, url: str, kind: str, what: str
    ) -> Iterator[Any]:
        seen: set[str] = set()
        while url not in seen and len(seen) < MOST_PAGES:
            seen.add(url)
            answer = self.request(platform, scope, url, {"Accept": kind})
            yield answer.json(what)
            if answer.next_page is None:
                return
            url = answer.next_page
        raise ServiceError(f"The LMS's pages of {what} do not end.")

    def _token(self, platform: Platform, scope: str) -> str:
        token, expiry = self._tokens.get((platform, scope), ("", 0))
        if time.time() >= expiry:
            try:
                token, seconds = self._new_token(platform, scope)
            except UserError as error:
                raise UnavailableError(str(error)) from None
            self._tokens[platform, scope] = token, time.time() + seconds - _EXPIRY_MARGIN_SECONDS
        return token

    def _new_token(self, platform: Platform, scope: str) -> tuple[str, int]:
        client = platform.client_id
        claims = {"iss": client, "sub": client, "aud": platform.audience}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": tool_key(self._root).sign(
                claims | {"jti": secrets.token_urlsafe(24)}, seconds=300
            ),
            "scope": scope,
        }
        granted = request_once("POST", platform.token_url, data=form).json(f"a token for {scope}")
        token, seconds = text(granted, "access_token"), text(granted, "expires_in")[:9]
        if not re.fullmatch(r"[!-~]+", token):
            raise ServiceError(f"{platform.token_url} gave no token. Check `fitgrade lti status`.")
        return token, int(seconds) if seconds.isdecimal() else 300
