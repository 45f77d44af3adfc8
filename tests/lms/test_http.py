"""The guards on every request to an LMS, against servers on loopback."""

import time
from contextlib import ExitStack, closing

import pytest
import requests
from werkzeug import Request, Response

from fitgrade.lms.http import HttpClient, HttpLimits, ServiceError, UnavailableError, origin
from tests.lti.lms import serving

TOKEN = "invented-token"


@pytest.fixture
def serve():
    """Starts a server that gives one response. Returns its address and the headers it got."""
    with ExitStack() as stack:

        def serve(body="", status=200, **headers):
            seen = []

            @Request.application
            def application(request):
                seen.append(dict(request.headers))
                return Response(body, status, headers)

            return f"http://127.0.0.1:{stack.enter_context(serving(application))}", seen

        yield serve


def get(url, home=None, **limits):
    with closing(HttpClient(home or url, TOKEN, HttpLimits(**limits))) as client:
        return client.request("GET", url)


def test_only_home_gets_the_token_and_nobody_a_cookie_or_password(serve, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login invented password invented")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    (home, at_home), (other, at_other) = serve(**{"Set-Cookie": "a=b"}), serve()
    # As for a host that is not local, where requests does look at the environment.
    always = property(lambda _: True, lambda *_: None)
    monkeypatch.setattr(requests.Session, "trust_env", always, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(HttpClient(home, TOKEN)) as client:
        for url, signed in ((home, True), (home, False), (other, True)):
            client.request("GET", url, signed)
    sent = [(each.get("Authorization"), each.get("Cookie")) for each in at_home + at_other]
    assert sent == [(f"Bearer {TOKEN}", None), (None, None), (None, None)]


def test_loopback_goes_by_no_proxy_and_follows_no_redirect(serve, monkeypatch):
    other, at_other = serve()
    home, _ = serve("moved", 307, Location=other)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", other)
    response = get(home)
    assert (response.status, response.location, at_other) == (307, other, [])


def test_a_remote_lms_cannot_point_to_plain_http_even_on_loopback(serve):
    url, seen = serve()
    with pytest.raises(ServiceError, match="not an https address"):
        get(url, home="https://lms.invalid")
    with pytest.raises(ServiceError, match="nothing is sent") as refusal:
        get(url.replace("//", "//ada:secret@"))
    assert seen == [] and "secret" not in str(refusal.value)


@pytest.mark.parametrize("url", ["http://lms.invalid", "ftp://localhost", "https://[", "/path", ""])
def test_what_is_not_private_has_no_origin(url):
    assert origin(url) is None


@pytest.mark.parametrize("status", [200, 302])
def test_size_is_bounded_even_in_a_redirect(serve, status):
    url, _ = serve(b"x" * (2**20 + 1), status, Location="/next")
    with pytest.raises(ServiceError, match="more than 1 MB"):
        get(url, megabytes=1)


def test_a_trickle_ends_and_the_message_has_no_query(serve):
    url, _ = serve(time.sleep(0.05) or b"x" for _ in range(40))
    with pytest.raises(UnavailableError, match="did not answer in time") as failure:
        get(f"{url}/file?verifier=secret", total_seconds=0.2)
    assert "secret" not in str(failure.value)


def test_a_complaint_does_not_quote_the_token(serve):
    url, _ = serve(f"bad\n token {TOKEN.upper()}", 401)
    assert get(url).complaint == "401 bad token …"
