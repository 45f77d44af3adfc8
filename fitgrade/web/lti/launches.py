"""The OpenID Connect handshake, and every check on the token that ends it."""

import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlencode, urlsplit

import jwt

from fitgrade.lms.http import origin
from fitgrade.web.lti.keys import ALGORITHM, KeySets
from fitgrade.web.lti.members import Member
from fitgrade.web.lti.platforms import is_moodle
from fitgrade.web.lti.vocabulary import (
    CLAIM,
    DUE_FIELD,
    GRADES_CLAIM,
    LAUNCH_PATH,
    MEMBERS_CLAIM,
    VERSION,
    Json,
    line,
    part,
    text,
)
from fitgrade.web.site import Site
from grader.course.gradebook.database import Database, now
from grader.course.gradebook.lti.contexts import ContextKey
from grader.course.gradebook.lti.nonces import use_nonce
from grader.course.gradebook.lti.platforms import Platform, Platforms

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
    def is_deep_linking(self) -> bool:
        return self.claim("message_type") == DEEP_LINKING

    @property
    def is_from_moodle(self) -> bool:
        family = text(part(self.claims, f"{CLAIM}tool_platform"), "product_family_code")
        return family.lower() == "moodle" or is_moodle(self.platform)

    @property
    def key(self) -> ContextKey:
        """Names its LMS course."""
        context = text(part(self.claims, f"{CLAIM}context"), "id")
        return ContextKey(self.platform.id, self.claim("deployment_id"), context)

    @property
    def title(self) -> str:
        """Of its LMS course."""
        context = part(self.claims, f"{CLAIM}context")
        return line(context, "title") or line(context, "id")

    @property
    def members_url(self) -> str:
        return text(part(self.claims, MEMBERS_CLAIM), "context_memberships_url")

    @property
    def columns_url(self) -> str:
        return text(part(self.claims, GRADES_CLAIM), "lineitems")

    @property
    def column_url(self) -> str:
        return text(part(self.claims, GRADES_CLAIM), "lineitem")

    @property
    def assignment(self) -> str:
        """Deep Linking names it in a custom value; a link made by hand may do so in its address."""
        query = parse_qs(urlsplit(self.claim("target_link_uri")).query)
        custom = line(part(self.claims, f"{CLAIM}custom"), "assignment")
        return custom or query.get("assignment", [""])[0]

    @property
    def due(self) -> datetime | None:
        """The student's own deadline in Canvas, in UTC. ``None`` unless it is a time with a zone.

        It is that of `column_url`, which a student could pair with another `assignment`: ask
        `LmsColumns.is_for` first. Staff get the latest of everyone's deadlines.
        """
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(line(part(self.claims, f"{CLAIM}custom"), DUE_FIELD))
            return moment.astimezone(UTC) if moment.tzinfo else None
        return None


def platform_asking(database: Database, asked: Mapping[str, str]) -> Platform:
    """The login is unsigned, so it only chooses among the registrations."""
    issuer, client = asked.get("iss", ""), asked.get("client_id", "")
    found = [
        p for p in Platforms(database).all() if p.issuer == issuer and client in ("", p.client_id)
    ]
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
    platform = Platforms(site.database).get(kept["platform"])
    if kept["state"] != state or platform is None:
        raise RefusedLaunchError("state")
    launch = Launch(platform, _signed_claims(platform, key_sets, token))
    nonce = kept["nonce"]
    if launch.claims.get("nonce") != nonce or not use_nonce(
        site.database, nonce, 2 * LOGIN_LIFETIME
    ):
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
    is_known = launch.is_deep_linking or (kind == RESOURCE_LINK and link)
    if launch.claim("version") != VERSION or not is_known:
        raise RefusedLaunchError("message", kind)
    if origin(launch.claim("target_link_uri")) != origin(site.address.url):
        raise RefusedLaunchError("target", launch.claim("target_link_uri"))
    if not 0 < len(launch.member.subject) <= 255:
        raise RefusedLaunchError("anonymous")
    if not launch.key.context:
        raise RefusedLaunchError("context")


def _cookie_key(site: Site) -> jwt.Key:
    return jwt.Key.from_secret(hmac.digest(site.course.secret.encode(), b"lti login", "sha256"))
