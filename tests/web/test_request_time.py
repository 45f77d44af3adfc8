import threading
from http.client import HTTPConnection

from flask import Flask
from waitress.server import create_server

from fitgrade.web.request_time import TimedChannel, arrived_at
from grader.course.gradebook.database import now


def test_a_request_is_timed_before_it_waits_for_a_thread():
    app, times = Flask(__name__), []

    @app.post("/")
    def note():
        began = now()
        times.append(arrived_at() < began)
        return ""

    server = create_server(app, host="127.0.0.1", port=0, threads=1)
    server.channel_class = TimedChannel
    threading.Thread(target=server.run, daemon=True).start()
    connection = HTTPConnection("127.0.0.1", server.effective_port)
    connection.request("POST", "/", b"work", {"Connection": "close"})
    assert connection.getresponse().status == 200
    server.trigger.pull_trigger(server.close)
    assert times == [True]
