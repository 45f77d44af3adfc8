"""Registering a platform, and which addresses are its own."""

from fitgrade.lms.http import origin
from generator.errors import UserError
from grader.course.gradebook.database import Database
from grader.course.gradebook.lti.platforms import Platform, Platforms


def owns(platform: Platform, url: str) -> bool:
    """Whether a token, or a signed message, may go there."""
    known = (platform.login_url, platform.token_url, *platform.sites)
    return origin(url) is not None and origin(url) in map(origin, known)


def is_moodle(platform: Platform) -> bool:
    return "/mod/lti/token.php" in platform.token_url


def canvas_preset(site: str) -> dict[str, str]:
    """Hosted by Instructure. Its beta and test copies are platforms of their own."""
    stage = next((f"{s}." for s in ("beta", "test") if f".{s}.instructure.com" in site.lower()), "")
    sso = f"https://sso.{stage}canvaslms.com"
    return {
        "issuer": f"https://canvas.{stage}instructure.com",
        "login_url": f"{sso}/api/lti/authorize_redirect",
        "keys_url": f"{sso}/api/lti/security/jwks",
        "token_url": f"{sso}/login/oauth2/token",
    }


def moodle_preset(site: str) -> dict[str, str]:
    site = site.rstrip("/")
    return {
        "issuer": site,
        "login_url": f"{site}/mod/lti/auth.php",
        "keys_url": f"{site}/mod/lti/certs.php",
        "token_url": f"{site}/mod/lti/token.php",
    }


def register(database: Database, platform: Platform) -> Platform:
    """Check its addresses and ids, and store it."""
    for url in (platform.login_url, platform.keys_url, platform.token_url, *platform.sites):
        if origin(url) is None:
            raise UserError(
                f"{url!r} is not an https address. LTI needs one, except on this machine. Give "
                "it in full, as in https://lms.example.edu."
            )
    if not all((platform.client_id, *platform.deployments)):
        raise UserError("The client id or a deployment id is blank. Copy them from the LMS.")
    return Platforms(database).save(platform)
