"""What one student can make the site keep, and how long they can keep it busy."""

import io
import random
import threading
import zipfile

import pytest

from grader.policy import uploads
from tests.support import invoke
from tests.web.sites import RIGHT, SLIP, text_of

KB = 1024


def zipped(notebook, *files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("hw1.ipynb", notebook)
        for number, content in enumerate(files):
            archive.writestr(f"data{number}.csv", content)
    return buffer.getvalue()


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def size_of(school):
    return school.site.database.path.stat().st_size


@pytest.mark.parametrize(
    "files",
    [
        [b"1,2,3\n" * 2_000_000],
        [b"%d,2,3\n" % number * 5000 for number in range(300)],
        [noise(100 * KB) + bytes(10_000 * KB)],
        [noise(20 * KB) * 500],
    ],
    ids=["one line", "many files", "after noise", "a long period"],
)
def test_what_is_kept_is_in_proportion_to_what_was_sent(school, files):
    ada, sent = school.student(), zipped(school.work("002", RIGHT), *files)
    before = size_of(school)
    assert ada.upload(sent, name="hw1.zip").status_code == 409
    assert size_of(school) - before < 3 * len(sent)
    submissions = school.site.course.gradebook.submissions
    stored = submissions.files(*submissions.all("hw1"))
    assert [stored[f"data{number}.csv"] for number in range(len(files))] == files


def test_packed_files_are_run_and_packed_output_is_read(school):
    ada = school.student()
    code = (
        "from IPython.display import HTML\n"
        "for _ in range(5): display(HTML('<p>' + 'echo ' * 20_000 + '</p>'))\n"
        "area = side**2 * (open('data0.csv').read() == '1,2\\n' * 500_000)"
    )
    before = size_of(school)
    ada.upload(zipped(school.work("001", code), b"1,2\n" * 500_000), name="hw1.zip")
    school.grade_all()
    assert school.grade().score == 2
    assert "".join(school.site.course.gradebook.results.cells_html(1)).count("echo") > 60_000
    assert size_of(school) - before < 100 * KB


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(uploads, "MOST_KEPT_BYTES", 500 * KB)
    monkeypatch.setattr(uploads, "ORDINARY_BYTES", 100 * KB)


@pytest.mark.usefixtures("little_room")
@pytest.mark.parametrize(("key", "said"), [("001", "more than 200 MB"), ("007", "200 MB sınırını")])
def test_past_the_limit_only_an_ordinary_notebook_is_taken(school, key, said):
    visitor, data = school.student(key), noise(485 * KB)
    assert visitor.upload(zipped(school.work(key, SLIP), data), name="a.zip").status_code == 303
    before = size_of(school)
    refused = visitor.upload(zipped(school.work(key, RIGHT), noise(200 * KB, 1)), name="a.zip")
    assert (refused.status_code, said in text_of(refused)) == (409, True)
    assert said in text_of(visitor.upload(b"%PDF" + noise(20 * KB), name="hw1.pdf"))
    other = zipped(school.work("002", RIGHT), noise(20 * KB))
    assert visitor.upload(other, name="a.zip").status_code == 409
    assert (size_of(school), len(school.grade(key).attempts)) == (before, 1)
    again = zipped(school.work(key, RIGHT), data, noise(50 * KB, 2))
    assert visitor.upload(again, name="a.zip").status_code == 303
    school.grade_all()
    assert school.grade(key).score == 2
    theirs = zipped(school.work("002", RIGHT), noise(400 * KB, 3))
    assert school.student("002").upload(theirs, name="a.zip").status_code == 303


def test_past_the_limit_a_notebook_too_costly_to_look_at_is_not_ordinary(school, monkeypatch):
    def too_costly(*_):
        raise MemoryError

    monkeypatch.setattr(uploads, "MOST_KEPT_BYTES", 0)
    monkeypatch.setattr(uploads, "limited_on", too_costly)
    assert "more than 200 MB" in text_of(school.student().upload(school.work("001", RIGHT)))


def test_setting_an_attempt_aside_ends_its_job(school, monkeypatch):
    engine, queue = school.site.engine, school.app.extensions["uploads"]
    run, ends = engine.run, []

    def set_aside():
        assert invoke(school.root, "set-aside", "hw1", "001", "1", "--why", "slow").exit_code == 0
        queue.stop_those_set_aside()
        school.site.database.close()

    def interrupted(job):
        staff = threading.Timer(0.5, set_aside)
        staff.start()
        try:
            ends.append(run(job))
        finally:
            staff.join()

    school.student().upload(school.work("001", "sum(range(10**10))"))
    with monkeypatch.context() as patch:
        patch.setattr(engine, "run", interrupted)
        school.grade_all()
    gradebook = school.site.course.gradebook
    assert (ends, gradebook.results.get(1)) == ([], None)
    school.hand_in("002", RIGHT)
    assert school.grade("002").score == 2
    school.decisions.set_aside(school.grade().attempts[0], False)
    assert [number for number, _ in gradebook.submissions.ungraded_uploads()] == [1]
