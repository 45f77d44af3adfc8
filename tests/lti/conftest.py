import shutil
import warnings
from contextlib import ExitStack

import pytest
from jwt.warnings import RemovedInPyjwt3Warning

from fitgrade.web.lti.keys import make_key
from tests.lti.campus import ROSTER, Campus
from tests.lti.lms import INSTRUCTOR, Lms, serving
from tests.web.sites import School


@pytest.fixture(autouse=True)
def only_the_platform_may_use_old_pyjwt_calls():
    """pytest restores the filters after each test."""
    warnings.filterwarnings("error", category=RemovedInPyjwt3Warning)
    warnings.filterwarnings("ignore", category=RemovedInPyjwt3Warning, module="lti1p3platform")


@pytest.fixture(scope="session")
def tool_key_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("key")
    make_key(folder)
    return folder / "lti"


@pytest.fixture
def lms_kind():
    return Lms


@pytest.fixture
def open_lms(lms_kind):
    with ExitStack() as stack:

        def open_lms(tool, **options):
            lms = lms_kind(tool, **options)
            lms.url = f"http://127.0.0.1:{stack.enter_context(serving(lms.app))}"
            return lms

        yield open_lms


@pytest.fixture
def unbound(tmp_path, warm_engine, open_lms, tool_key_folder, monkeypatch):
    """The platform is registered. To a browser, it and the site are different sites."""
    monkeypatch.setattr("fitgrade.web.lti.passback.REST_PER_SECOND_OF_WORK", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with serving(lambda *call: campus.school.app(*call)) as port:
        url = f"http://localhost:{port}"
        campus = Campus(School.open(tmp_path / "course", warm_engine, url=url), open_lms(url))
        (campus.school.root / "roster.csv").write_text(ROSTER, encoding="utf-8")
        shutil.copytree(tool_key_folder, campus.school.root / "lti")
        campus.lms.enrol("grace", "Grace Invented", roles=INSTRUCTOR)
        campus.lms.enrol("ada", "Ada Invented", "001")
        campus.lms.enrol("deniz", "Deniz Madeup", "002")
        campus.lms.enrol("isil", "IŞIL UYDURMA", "007")
        campus.register(campus.lms)
        yield campus


@pytest.fixture
def campus(unbound):
    unbound.bind()
    return unbound
