import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.language import translate
from grader.formats.notebooks import MAX_BYTES, Cell, UnreadableError, causes, read_notebook
from grader.intake import problems

CODE = {"cell_type": "code", "id": "a", "source": ["ç = 1\n", "y = 2"], "execution_count": 3}
TEXT = json.dumps({"cells": [CODE, CODE]}, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
    ],
    ids=["plain", "bom", "utf-16", "crlf"],
)
def test_duplicate_ids_and_no_metadata_however_saved(content):
    assert read_notebook(content).cells == (Cell("code", "ç = 1\ny = 2", 3, was_run=True),) * 2


@pytest.mark.parametrize("lines", [["x = 1", "", "y = 2"], ["x = 1\n", "\n", "y = 2"]])
def test_old_formats(lines):
    heading = {"cell_type": "heading", "level": 2, "source": ["Fit"]}
    code = {"cell_type": "code", "input": lines, "prompt_number": "*"}
    content = json.dumps({"worksheets": [{"cells": [heading]}, {"cells": [code]}]}).encode()
    assert read_notebook(content).cells == (
        Cell("markdown", "## Fit"),
        Cell("code", "x = 1\n\ny = 2"),
    )


def test_a_lone_surrogate_is_replaced_and_noted():
    notebook = read_notebook(rb'{"cells": [{"cell_type": "code", "source": "x = 1 # \ud83d"}]}')
    assert notebook.cells[0].source == "x = 1 # \ufffd"
    assert translate(notebook.notes[0], "tr") != notebook.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", causes.EMPTY),
        (b"\n<!DOCTYPE html><html>", causes.WEB_PAGE),
        (b"%PDF-1.7\n\xe2\xe3", causes.PDF),
        (b"PK\x03\x04\xff", causes.ARCHIVE),
        (b"version https://git-lfs.github.com/spec/v1\n", causes.LFS_POINTER),
        (b'{\n<<<<<<< HEAD\n"cells": []\n=======\n>>>>>>> main\n}', causes.MERGE_CONFLICT),
        (TEXT.encode()[:-30], causes.CUT_OFF),
        (TEXT.encode("cp1254"), causes.ENCODING),
        (b"import numpy\n", causes.SCRIPT),
        (b'{"a": 1}', causes.OTHER),
        (b'{"cells": [{"cell_type": "code", "source": ["x", 1]}]}', causes.DAMAGED),
        (b'{"cells": [{"source": "x = 1"}]}', causes.DAMAGED),
        (b"[" * 100_000, causes.TOO_COMPLEX),
        (b"[" + b"[]," * 2_100_000, causes.TOO_COMPLEX),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_no_notebook_and_why(content, cause):
    with pytest.raises(UnreadableError) as raised:
        read_notebook(content)
    assert str(raised.value) == cause


def test_size_limit():
    with pytest.raises(UnreadableError, match="50 MB"):
        read_notebook(bytes(MAX_BYTES + 1))


def test_every_cause_has_turkish():
    texts = [
        v
        for m in (causes, problems)
        for k, v in vars(m).items()
        if k.isupper() and isinstance(v, str)
    ]
    assert len(texts) > 20
    assert [text for text in texts if translate(text, "tr") == text] == []


KEYS = st.sampled_from(["cells", "source", "input", "cell_type", "attachments", "level", "outputs"])
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "markdown", "heading", "\ud800", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(st.lists(st.dictionaries(KEYS, VALUES), max_size=2), VALUES)
def test_any_json_is_read_or_refused(cells, metadata):
    try:
        notebook = read_notebook(json.dumps({"cells": cells, "metadata": metadata}).encode())
    except UnreadableError as error:
        assert str(error) == causes.DAMAGED
    else:
        assert len([cell.source.encode() for cell in notebook.cells]) == len(cells)
