"""An LMS on loopback: `lti1p3platform`, with the checks that Canvas and Moodle add to it."""

import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, jsonify, render_template_string, request
from lti1p3platform.exceptions import LtiException, LtiServiceException
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService
from werkzeug.serving import WSGIRequestHandler, make_server

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = f"{SPEC}lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, INSTRUCTOR = [f"{ROLE}#Learner"], [f"{ROLE}#Instructor"]
TA = [*INSTRUCTOR, f"{ROLE}/Instructor#TeachingAssistant"]
"""In Moodle, a non-editing teacher."""
TEST_STUDENT = [*LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"]
DEPLOYMENT, COURSE = "7:school", "data-101"
CANVAS = "https://canvas.instructure.com/lti/submission"
PAGE_SIZE = 2
STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+(Z|[+-]\d\d:\d\d)")
FORM = """<form method="post" action="{{ launch_url }}">
<input type="hidden" name="id_token" value="{{ id_token }}">
<input type="hidden" name="state" value="{{ state }}">
</form><script>document.forms[0].submit()</script>"""


@cache
def key_pair(name):
    private = rsa.generate_private_key(65537, 2048)
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return private, private.public_key().public_bytes(serialization.Encoding.PEM, form).decode()


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serving(application):
    """Yields the port."""
    server = make_server("127.0.0.1", 0, application, threaded=True, request_handler=_Quiet)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,))
    thread.start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        thread.join()


class _Registration(Registration):
    def get_kid(self):
        return self.get_jwks()[0]["kid"]  # the same, without parsing a private key each time


class _Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, lms):
        private, public = key_pair(lms.key)
        self._registration = (
            _Registration()
            .set_iss(lms.url)
            .set_client_id(lms.client_id)
            .set_deployment_id(DEPLOYMENT)
            .set_oidc_login_url(f"{lms.tool}/lti/login")
            .set_launch_url(f"{lms.tool}/lti/launch")
            .set_deeplink_launch_url(f"{lms.tool}/lti/choose")
            .set_tool_key_set_url(f"{lms.tool}/lti/keys")
            .set_platform_private_key(private)
            .set_platform_public_key(public)
        )

    def get_registration_by_params(self):
        return self._registration


class _Request(Request):
    def build_metadata(self, query):
        return {
            "method": request.method,
            "get_data": query,
            "form_data": {},
            "headers": request.headers,
            "json": request.get_json(silent=True),
        }


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return render_template_string(FORM, **launch_data)


def _page(entries, page):
    end = page * PAGE_SIZE
    return {"content": entries[end - PAGE_SIZE : end], "has_next": end < len(entries)}


class _Members(NamesRoleProvisioningService):
    def get_context_by_id(self):
        return Context(COURSE, "", "Data analysis")

    def get_member_data_page(self, page, limit):
        return _page(self.lms.members(), page)


class _Grades(AssignmentsGradesService):
    find_lineitem = create_lineitem = update_lineitem = delete_lineitem = get_results = None

    def find_lineitems(self, page):
        return _page(list(self.lms.columns.values()), page)

    def update_score(self, line_item_id, score):
        return self.lms.take_score(int(line_item_id), score)


class Lms:
    """Its addresses and roles are Moodle's. It refuses what either Moodle or Canvas would."""

    family, token_path = "moodle", "/mod/lti/token.php"

    def __init__(self, tool, client_id="client-1"):
        self.tool, self.client_id, self.key, self.url = tool, client_id, "first", None
        self.users, self.columns, self.links, self.hints = {}, {}, {}, []
        self.grades, self.stamps, self.posts, self.attempts = {}, {}, [], 0
        self.assertions, self.seen, self.refusals, self.trouble = set(), [], {}, None
        self.next_host = None
        self.app = Flask(__name__)
        self.app.before_request(self._note)
        for rule, view, method in (
            ("/frame", self._frame, "GET"),
            ("/mod/lti/auth.php", self._authorize, "GET"),
            ("/mod/lti/certs.php", self._keys, "GET"),
            (self.token_path, self._token, "POST"),
            ("/return", self._return, "POST"),
            ("/members", self._members, "GET"),
            ("/columns", self._columns, "GET"),
            ("/columns/<int:number>/lineitem/scores", self._score, "POST"),
        ):
            self.app.add_url_rule(rule, view_func=view, methods=[method])

    @property
    def configuration(self):
        return _Configuration(lms=self)

    def enrol(self, sub, name, number=None, roles=LEARNER, **more):
        self.users[sub] = {"name": name, "roles": roles, "lis_person_sourcedid": number, **more}

    def launch_roles(self, roles, linking):
        """Any teacher is an Instructor, and anyone else a Learner. Only editors can add links."""
        if linking and roles != INSTRUCTOR:
            abort(403)
        return INSTRUCTOR if INSTRUCTOR[0] in roles else LEARNER

    def members(self):
        """With bare role names, and without the suspended. Only editors are Instructors."""
        return [
            {"user_id": sub, **user}
            | {"roles": ["Instructor" if user["roles"] == INSTRUCTOR else "Learner"]}
            for sub, user in self.users.items()
            if user.get("status", "Active") == "Active"
        ]

    def add_column(self, **fields):
        number = max(self.columns, default=0) + 1
        self.columns[number] = {"id": f"{self.url}/columns/{number}/lineitem?type_id=2", **fields}
        return self.columns[number]["id"]

    def login_url(self, sub, link=None, *, linking=False, course=COURSE):
        """``link`` holds a link's ``custom``, ``url`` and ``column``."""
        self.hints.append((link or {}, linking, course))
        login = _Login(None, self.configuration)
        login.set_lti_message_hint(f"{len(self.hints) - 1} & more")
        return (login.set_deeplinking_launch_url() if linking else login).initiate_login(sub)

    def resigned(self, token, changes, key=None):
        """A change to ``None`` removes the claim."""
        claims = jwt.decode(token, options={"verify_signature": False}) | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        header = jwt.get_unverified_header(token)
        return jwt.encode(
            claims, jwt.Key.load(key_pair(key or self.key)[0], "RS256"), headers=header
        )

    def take_score(self, column, score):
        sub, cell = score["userId"], (column, score["userId"])
        if sub in self.refusals:
            raise LtiServiceException(*self.refusals[sub])
        if self.users.get(sub, {}).get("roles") != LEARNER:
            raise LtiServiceException("User not found in course or is not a student", 422)
        assert score["activityProgress"] in ("Started", "InProgress", "Submitted", "Completed")
        assert STAMP.fullmatch(score["timestamp"])
        second = int(datetime.fromisoformat(score["timestamp"]).timestamp())
        if second <= self.stamps.get(cell, 0):
            return UpdateScoreStatus.OLD_TIMESTAMP
        if submitted := score.get("submission", {}).get("submittedAt"):
            assert STAMP.fullmatch(submitted)
            if datetime.fromisoformat(submitted) > datetime.now(UTC) + timedelta(minutes=1):
                raise LtiServiceException("submitted_at is in the future", 400)
        self.stamps[cell] = second
        self.attempts += score.get(CANVAS, {}).get("new_submission", True)
        self.posts.append(score)
        self.grades[cell] = None
        if score["gradingProgress"] == "FullyGraded" and "scoreGiven" in score:
            assert score["scoreGiven"] >= 0
            share = score["scoreGiven"] / score["scoreMaximum"]
            self.grades[cell] = share * self.columns[column]["scoreMaximum"]
        return UpdateScoreStatus.SUCCESS

    def _note(self):
        self.seen.append(request.path)
        return self.trouble and self.trouble(request.path)

    def _frame(self):
        page = '<iframe src="{{ url }}" width="800" height="600"></iframe>'
        return render_template_string(page, url=request.args["url"])

    def _keys(self):
        return self.configuration.get_jwks()

    def _authorize(self):
        asked = request.args.to_dict()
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post"}
        fixed |= {"prompt": "none", "redirect_uri": f"{self.tool}/lti/launch"}
        assert fixed.items() <= asked.items()
        link, linking, course = self.hints[int(asked["lti_message_hint"].removesuffix(" & more"))]
        sub, launch = asked["login_hint"], _Launch(_Request(asked), self.configuration)
        user = self.users[sub]
        launch.set_user_data(
            sub, self.launch_roles(user["roles"], linking), user["name"], user.get("email")
        )
        launch.set_launch_context_claim(course, context_title=f"Course {course}")
        number = user["lis_person_sourcedid"] or "$Person.sourcedId"
        launch.set_extra_claims({f"{CLAIM}lis": {"person_sourcedid": number}})
        launch.set_extra_claims({f"{CLAIM}tool_platform": {"product_family_code": self.family}})
        launch.set_extra_claims({f"{CLAIM}ext": {"user_username": user.get("ext_user_username")}})
        launch.set_custom_parameters_claim(link.get("custom", {}))
        launch.set_launch_url(link.get("url"))
        launch.set_nrps(f"{self.url}/members")
        launch.set_ags(f"{self.url}/columns", link.get("column"), allow_creating_lineitems=False)
        if linking:
            launch.set_dl(f"{self.url}/return", extra_data="opaque")
        else:
            launch.set_resource_link_claim("link-1")
        return launch.lti_launch()

    def _token(self):
        form = request.form.to_dict()
        assert form["client_assertion_type"].endswith(":client-assertion-type:jwt-bearer")
        try:
            granted = self.configuration.get_access_token(form)
        except (LtiException, jwt.PyJWTError):
            abort(401)
        claims = jwt.decode(form["client_assertion"], options={"verify_signature": False})
        assert claims["iss"] == claims["sub"] == self.client_id
        assert claims["aud"] == self.url + self.token_path
        assert claims["iat"] < claims["exp"]
        assert claims["jti"] not in self.assertions
        self.assertions.add(claims["jti"])
        return granted

    def _return(self):
        links = self.configuration.validate_deeplinking_resp(request.form)
        claims = jwt.decode(request.form["JWT"], options={"verify_signature": False})
        assert (claims["iss"], claims["aud"]) == (self.client_id, self.url)
        assert claims[f"{SPEC}lti-dl/claim/data"] == "opaque"
        assert (claims[f"{CLAIM}deployment_id"], claims[f"{CLAIM}version"]) == (DEPLOYMENT, "1.3.0")
        assert claims["nonce"]
        assert claims["iat"] < claims["exp"]
        for link in links:
            assert all(isinstance(each, str) for each in link.get("custom", {}).values())
            column = self.add_column(**link["lineItem"]) if "lineItem" in link else None
            self.links[link["title"]] = link | {"column": column}
        return f"Added {len(links)}"

    def _service(self, kind, scope, url, **query):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            if not self.configuration.validate_token(token, [SPEC + scope]):
                abort(401)
        except jwt.PyJWTError:
            abort(401)
        service = kind(_Request(query), self.configuration, f"{self.url}/{url}")
        service.lms = self
        return service

    def _paged(self, body, next_page):
        """The library puts the next page in the body, and real platforms in a header."""
        links = [f'<{self.url}/members?since=1>; rel="differences"']
        if next_page:
            links.append(f'<{next_page.replace(self.url, self.next_host or self.url)}>; rel="next"')
        return jsonify(body), {"Link": ", ".join(links)}

    def _members(self):
        assert request.headers["Accept"].endswith("lti-nrps.v2.membershipcontainer+json")
        assert "since" not in request.args
        scope, page = "lti-nrps/scope/contextmembership.readonly", request.args.get("page", 1, int)
        service = self._service(_Members, scope, "members", page=page, limit=PAGE_SIZE)
        body = service.handle_get_members().result
        return self._paged(body, body.pop("next", None))

    def _columns(self):
        assert request.headers["Accept"] == "application/vnd.ims.lis.v2.lineitemcontainer+json"
        scope, page = "lti-ags/scope/lineitem.readonly", request.args.get("page", 1, int)
        service = self._service(_Grades, scope, "columns", page=page)
        service.ags.allow_creating_lineitems = False
        body = service.handle_get_lineitems().result
        return self._paged(body["content"], body.get("next"))

    def _score(self, number):
        assert request.content_type == "application/vnd.ims.lis.v1.score+json"
        if number not in self.columns or urlencode(request.args) != "type_id=2":
            abort(404)
        service = self._service(_Grades, "lti-ags/scope/score", "columns")
        answer = service.handle_resp(service.handle_update_score, line_item_id=number)
        return answer.message, answer.code


class Canvas(Lms):
    """It gives each role as it is, in launches and in the list."""

    family, token_path = "canvas", "/login/oauth2/token"

    def launch_roles(self, roles, linking):
        return roles

    def members(self):
        return [{"user_id": sub, **user} for sub, user in self.users.items()]
