"""The OpenID Connect handshake, and every check on the token that ends it."""

import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import parse_qs, urlencode, urlsplit

import jwt

from fitgrade.lms.http import origin
from fitgrade.web.lti.keys import ALGORITHM, KeySets
from fitgrade.web.lti.members import Member
from fitgrade.web.lti.platforms import Platform, platform_numbered, platforms
from fitgrade.web.lti.vocabulary import (
    CLAIM,
    GRADES_CLAIM,
    LAUNCH_PATH,
    VERSION,
    Json,
    line,
    part,
    text,
)
from fitgrade.web.site import Site
from grader.course.gradebook.database import Database, now, to_text

LOGIN_LIFETIME = timedelta(minutes=10)
CLOCK_SKEW_SECONDS = 60
RESOURCE_LINK, DEEP_LINKING = "LtiResourceLinkRequest", "LtiDeepLinkingRequest"

_FAULTS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "expired",
    jwt.ImmatureSignatureError: "clock",
    jwt.InvalidAudienceError: "audience",
    jwt.InvalidIssuerError: "issuer",
}


class RefusedLaunchError(Exception):
    def __init__(self, check: str, detail: str = "") -> None:
        super().__init__(f"{check} {detail[:300]!r}" if detail else check)
        self.check = check
        """One word, which the page shows and the guide explains."""


@dataclass(frozen=True)
class Login:
    url: str
    state: str
    cookie: str
    """Ties the state and the nonce to the browser, so a stranger's login stores nothing here."""


@dataclass(frozen=True)
class Launch:
    platform: Platform
    claims: Json

    def claim(self, name: str) -> str:
        return text(self.claims, CLAIM + name)

    @property
    def member(self) -> Member:
        return Member.launching(self.claims)

    @property
    def context(self) -> Json:
        return part(self.claims, f"{CLAIM}context")

    @property
    def column_url(self) -> str:
        return text(part(self.claims, GRADES_CLAIM), "lineitem")

    @property
    def assignment(self) -> str:
        """Deep Linking names it in a custom value; a link made by hand may do so in its address."""
        query = parse_qs(urlsplit(self.claim("target_link_uri")).query)
        custom = line(part(self.claims, f"{CLAIM}custom"), "assignment")
        return custom or query.get("assignment", [""])[0]


def platform_asking(database: Database, asked: Mapping[str, str]) -> Platform:
    """The login is unsigned, so it only chooses among the registrations."""
    issuer, client = asked.get("iss", ""), asked.get("client_id", "")
    found = [p for p in platforms(database) if p.issuer == issuer and client in ("", p.client_id)]
    if len(found) > 1:
        found = [each for each in found if asked.get("lti_deployment_id") in each.deployments]
    if len(found) != 1:
        raise RefusedLaunchError("platform", f"issuer {issuer}, client id {client}")
    if not asked.get("login_hint"):
        raise RefusedLaunchError("message", "no login_hint")
    return found[0]


def begin_login(site: Site, platform: Platform, asked: Mapping[str, str]) -> Login:
    state, nonce = secrets.token_hex(16), secrets.token_urlsafe(24)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": site.address.url + LAUNCH_PATH,
        "state": state,
        "nonce": nonce,
        **{hint: asked[hint] for hint in ("login_hint", "lti_message_hint") if hint in asked},
    }
    kept = {"state": state, "nonce": nonce, "platform": platform.id, "exp": now() + LOGIN_LIFETIME}
    url = f"{platform.login_url}{'&' if '?' in platform.login_url else '?'}{urlencode(query)}"
    return Login(url, state, jwt.encode(kept, _cookie_key(site)))


def verify(site: Site, key_sets: KeySets, state: str, cookie: str, token: str) -> Launch:
    """The launch, which can then never be used again. Raises `RefusedLaunchError`."""
    try:
        kept = jwt.decode(cookie, _cookie_key(site))
    except jwt.PyJWTError:
        raise RefusedLaunchError("state") from None
    platform = platform_numbered(site.database, kept["platform"])
    if kept["state"] != state or platform is None:
        raise RefusedLaunchError("state")
    launch = Launch(platform, _signed_claims(platform, key_sets, token))
    if launch.claims.get("nonce") != kept["nonce"] or not _use_up(site.database, kept["nonce"]):
        raise RefusedLaunchError("nonce")
    _check_message(launch, site)
    return launch


def _signed_claims(platform: Platform, key_sets: KeySets, token: str) -> Json:
    try:
        header = jwt.get_unverified_header(token)
        if header.get("alg") != ALGORITHM:
            raise RefusedLaunchError("algorithm")
        for afresh in (False, True):  # the platform may have changed its keys
            for key in key_sets.named(platform.keys_url, text(header, "kid"), afresh=afresh):
                with suppress(jwt.InvalidSignatureError):
                    return jwt.decode(
                        token,
                        jwt.Key.load(key, ALGORITHM),
                        options={"require": ["exp", "iat"]},
                        audience=platform.client_id,
                        issuer=[platform.issuer],
                        leeway=CLOCK_SKEW_SECONDS,
                    )
    except (jwt.PyJWTError, RecursionError) as error:
        raise RefusedLaunchError(_FAULTS.get(type(error), "message"), str(error)) from None
    raise RefusedLaunchError("signature")


def _check_message(launch: Launch, site: Site) -> None:
    claims, client = launch.claims, launch.platform.client_id
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if any(each != client for each in (*audiences, claims.get("azp", client))):
        raise RefusedLaunchError("audience")
    if launch.claim("deployment_id") not in launch.platform.deployments:
        raise RefusedLaunchError("deployment", launch.claim("deployment_id"))
    kind, link = launch.claim("message_type"), text(part(claims, f"{CLAIM}resource_link"), "id")
    is_known = kind == DEEP_LINKING or (kind == RESOURCE_LINK and link)
    if launch.claim("version") != VERSION or not is_known:
        raise RefusedLaunchError("message", kind)
    if origin(launch.claim("target_link_uri")) != origin(site.address.url):
        raise RefusedLaunchError("target", launch.claim("target_link_uri"))
    if not 0 < len(launch.member.subject) <= 255:
        raise RefusedLaunchError("anonymous")
    if not text(launch.context, "id"):
        raise RefusedLaunchError("context")


def _use_up(database: Database, nonce: str) -> bool:
    with database.transaction():
        database.execute("DELETE FROM lti_nonces WHERE expires_at < ?", to_text(now()))
        sql = "INSERT OR IGNORE INTO lti_nonces VALUES (?, ?)"
        return database.execute(sql, nonce, to_text(now() + 2 * LOGIN_LIFETIME)).rowcount == 1


def _cookie_key(site: Site) -> jwt.Key:
    return jwt.Key.from_secret(hmac.digest(site.course.secret.encode(), b"lti login", "sha256"))
