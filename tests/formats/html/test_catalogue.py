"""Every marked string has one Turkish translation, and every translation is in use."""

import re
from collections import defaultdict

import pytest
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po

from tests.support import ROOT

KEYWORDS = dict.fromkeys(("translate", "translatable", "_"))
PLACEHOLDER = re.compile(r"%\(\w+\)[-+ #0-9.]*[a-z]")


@pytest.fixture(scope="module")
def marked():
    found = {}
    for package in ("fitgrade", "grader", "generator"):
        for path in (ROOT / package).rglob("*"):
            if path.suffix == ".py":
                method = "python"
            elif "templates" in path.relative_to(ROOT).parts and path.is_file():
                method = "jinja2.ext:babel_extract"
            else:
                continue
            if not re.search(r"translat|\b_\(", path.read_text(encoding="utf-8")):
                continue
            options = {"silent": "false"}
            for line, text, *_ in extract_from_file(method, path, KEYWORDS, options=options):
                found[text] = f"{path.relative_to(ROOT)}:{line}"
    assert found
    return found


@pytest.fixture(scope="module")
def turkish():
    entries = defaultdict(dict)
    for path in (ROOT / "generator/locale/tr").glob("*.po"):
        with path.open("rb") as file:
            for entry in read_po(file, abort_invalid=True):
                if entry.id:
                    entries[entry.id][path.name] = entry.string
    assert entries
    return dict(entries)


def test_every_string_is_translated(marked, turkish):
    assert {text: place for text, place in marked.items() if text not in turkish} == {}


def test_no_entry_is_unused(marked, turkish):
    assert {text: list(files) for text, files in turkish.items() if text not in marked} == {}


def test_no_entry_is_empty_or_changes_its_placeholders(turkish):
    assert [
        (name, text)
        for text, files in turkish.items()
        for name, string in files.items()
        if not string or set(PLACEHOLDER.findall(string)) != set(PLACEHOLDER.findall(text))
    ] == []


def test_no_two_files_disagree(turkish):
    assert {text: files for text, files in turkish.items() if len(set(files.values())) > 1} == {}
