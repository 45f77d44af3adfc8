"""A strict stand-in for Canvas and its storage host, on two loopback ports.

It follows Canvas's documented API. Whatever a client must not do is noted in ``violations``.
"""

import itertools
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from urllib.parse import parse_qs, urlsplit

import nh3
from bs4 import BeautifulSoup
from werkzeug.formparser import MultiPartParser

TOKEN = "7~SecretToken0123456789"
TEACHER = 1
PAGE = 2
COURSE = "/api/v1/courses/55"
WORK = f"{COURSE}/assignments/812/submissions"
ISTANBUL = timezone(timedelta(hours=3))
DUE = datetime(2026, 3, 14, 17, tzinfo=ISTANBUL)
DROP_BEFORE, DROP_AFTER, STALL = "drop before", "drop after", "stall"
_PUT_FIELDS = {
    *(f"submission[{name}]" for name in ("posted_grade", "excuse", "late_policy_status")),
    *("comment[text_comment]", "comment[file_ids][]", "comment[attempt]"),
}


@dataclass
class Record:
    attempts: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    entered: float | None = None
    excused: bool = False
    late_status: str | None = None
    due: datetime = DUE
    grader: int | None = TEACHER


class Canvas:
    def __init__(self, people):
        self.people = people
        self.records = {person.number: Record() for person in people}
        self.assignment = {"id": 812, "name": "HW 1", "points_possible": 20.0, "published": True}
        self.late_deduction = 0
        self.files, self.slots, self.ids = {}, {}, itertools.count(100)
        self.log, self.violations, self.faults = [], [], []
        self.finished = threading.Event()
        self.url = self.storage = ""
        self.upload_status = 303

    def fail(self, method, pattern, *outcomes):
        """The next such requests meet these outcomes: a drop, a reply, or a function to call."""
        self.faults += [(method, pattern, outcome) for outcome in outcomes]

    def hand_in(self, person, time, files):
        attachments = []
        for name, content in files.items():
            self.files[number := next(self.ids)] = content
            url = f"{self.url}/files/{number}/download?verifier=private"
            attachments.append(
                {"id": number, "display_name": name, "size": len(content), "url": url}
            )
        record, when = self.records[person.number], datetime.fromisoformat(time + "+03:00")
        attempts, record.late_status = record.attempts, None
        stamp = f"{when - timedelta(hours=3):%Y-%m-%dT%H:%M:%SZ}"
        attempt = {"attempt": len(attempts) + 1, "submitted_at": stamp, "late": when > record.due}
        attempts.append(attempt | ({"attachments": attachments} if files else {}))

    def submission(self, user, include=()):
        record = self.records[user]
        last = record.attempts[-1] if record.attempts else {"attempt": None, "submitted_at": None}
        came = last["submitted_at"] and datetime.fromisoformat(last["submitted_at"])
        seconds_late = max(0, (came - record.due).total_seconds()) if came else 0
        late = seconds_late > 0 and record.late_status not in ("none", "extended")
        score = None if record.excused else record.entered
        deducted = self.late_deduction if late and score is not None else None
        extras = {
            "submission_history": record.attempts or [last],
            "submission_comments": record.comments,
        }
        return {
            **last,
            "user_id": user,
            "late": late,
            "seconds_late": seconds_late,
            "cached_due_date": record.due.isoformat(),
            "late_policy_status": record.late_status,
            "grader_id": None if record.entered is None else record.grader,
            "excused": record.excused,
            "score": score and score - (deducted or 0),
            "points_deducted": deducted,
            **{name: extras[name] for name in include},
        }

    def scores(self):
        shown = {person: self.submission(person.number) for person in self.people}
        scores = {p: "EX" if each["excused"] else each["score"] for p, each in shown.items()}
        return {person: score for person, score in scores.items() if score is not None}

    def comments(self, person):
        return self.records[person.number].comments

    def api(self, method, path, query, headers, body):
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return (
                401,
                {"errors": [{"message": "Invalid access token."}]},
                {"WWW-Authenticate": "Bearer"},
            )
        if not headers.get("User-Agent", "").startswith("fitgrade/"):
            self.violations.append("no User-Agent")
        include, form = query.get("include[]", []), parse_qs(body.decode())
        number = int(re.findall(r"\d+", path)[-1])
        match method, re.sub(r"/\d+", "/N", path.removeprefix(WORK)):
            case "GET", "/api/v1/courses/N/users" if number == 55:
                assert query["enrollment_type[]"] == ["student"]
                users = [
                    {"id": p.number, "name": p.name, "sis_user_id": p.id, "login_id": p.login}
                    for p in self.people
                ]
                return self._page(path, query, users)
            case "GET", "/api/v1/courses/N/assignments" if number == 55:
                others = [{"id": 800 + n, "name": f"HW {n}", "points_possible": 5} for n in (2, 10)]
                return self._page(path, query, [*others, self.assignment])
            case "GET", "":
                return self._page(path, query, [self.submission(u, include) for u in self.records])
            case "GET", "/N":
                return 200, self.submission(number, include), {}
            case "PUT", "/N":
                return self._put(number, form)
            case "POST", "/N/comments/files":
                self.slots[slot := next(self.ids)] = (number, form["name"][0], int(form["size"][0]))
                params = {"key": str(slot), "policy": "signed & sealed"}
                return 200, {"upload_url": f"{self.storage}/upload", "upload_params": params}, {}
            case "GET", "/api/v1/files/N/create_success":
                return 200, {"id": number}, {}
            case "GET", "/files/N/download":
                return 302, b"", {"Location": f"{self.storage}/blob/{number}"}
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}, {}

    def store(self, method, path, query, headers, body):
        if "Authorization" in headers or "Cookie" in headers or TOKEN.encode() in body:
            self.violations.append(f"credentials were sent to {path}")
        if method == "GET" and path.startswith("/blob/"):
            return 200, self.files[int(path.removeprefix("/blob/"))], {}
        assert (method, path) == ("POST", "/upload")
        assert re.findall(rb'form-data; name="(\w+)"', body) == [b"key", b"policy", b"file"]
        boundary = headers.get_boundary().encode()
        form, files = MultiPartParser().parse(BytesIO(body), boundary, len(body))
        self.files[slot := int(form["key"])] = files["file"].read()
        assert (form["policy"], len(self.files[slot])) == ("signed & sealed", self.slots[slot][2])
        location = {"Location": f"{self.url}/api/v1/files/{slot}/create_success"}
        return self.upload_status, {"id": slot} if self.upload_status == 201 else b"", location

    def _page(self, path, query, items):
        start = int(query.pop("bookmark", ["0"])[0])
        rest = "&".join(f"{name}={value}" for name, values in query.items() for value in values)
        links = [f'<{self.url}{path}?{rest}>; rel="first"']
        if start + PAGE < len(items):
            links.append(f'<{self.url}{path}?{rest}&bookmark={start + PAGE}>; rel="next"')
        return (
            200,
            items[start : start + PAGE],
            {"link": ",".join(links), "Set-Cookie": "s=1; Path=/"},
        )

    def _put(self, user, form):
        assert set(form) <= _PUT_FIELDS
        record = self.records[user]
        if "submission[posted_grade]" in form:
            record.entered, record.excused = float(form["submission[posted_grade]"][0]), False
            record.grader = TEACHER
        record.excused |= form.get("submission[excuse]") == ["true"]
        [record.late_status] = form.get("submission[late_policy_status]", [record.late_status])
        slots = list(map(int, form.get("comment[file_ids][]", [])))
        assert all(self.slots[slot][0] == user and slot in self.files for slot in slots)
        for text in form.get("comment[text_comment]", []):
            files = [{"id": slot, "display_name": self.slots[slot][1]} for slot in slots]
            comment = {"id": next(self.ids), "author_id": TEACHER, "comment": _parsed(text)}
            record.comments.append(comment | {"attachments": files})
        return 200, self.submission(user), {}


def _parsed(comment):
    """Canvas gives a comment back as the text of its HTML, where an unclosed tag takes the rest."""
    return BeautifulSoup(nh3.clean(comment), "html.parser").get_text()


def _handler(canvas, answer):
    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            canvas.log.append((self.command, url.path))
            if TOKEN in self.path:
                canvas.violations.append("the token is in a URL")
            due = (f for f in canvas.faults if f[0] == self.command and re.search(f[1], url.path))
            if fault := next(due, None):
                canvas.faults.remove(fault)
            outcome = fault and fault[2]
            outcome = outcome() if callable(outcome) else outcome
            if outcome == STALL:
                canvas.finished.wait(60)
            if outcome in (DROP_BEFORE, STALL):
                return
            if outcome in (None, DROP_AFTER):
                try:
                    reply = answer(self.command, url.path, parse_qs(url.query), self.headers, body)
                except (AssertionError, KeyError) as error:
                    canvas.violations.append(f"{self.command} {url.path}: {error!r}")
                    reply = 400, {"error": "bad request"}, {}
            if outcome != DROP_AFTER:
                self.reply(*(outcome or reply))

        do_GET = do_PUT = do_POST = handle_any  # noqa: N815

        def reply(self, status, content, headers):
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    return Handler


@contextmanager
def serving(people):
    canvas = Canvas(people)
    servers = [
        ThreadingHTTPServer(("127.0.0.1", 0), _handler(canvas, answer))
        for answer in (canvas.api, canvas.store)
    ]
    canvas.url, canvas.storage = (f"http://127.0.0.1:{each.server_port}" for each in servers)
    for server in servers:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield canvas
    finally:
        canvas.finished.set()
        for server in servers:
            server.shutdown()
            server.server_close()
