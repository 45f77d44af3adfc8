"""The tutorial's files are written and its commands run, in the order that it gives them."""

import re
import shlex
from contextlib import nullcontext

from grader.grading.batch import EngineChoice
from tests.support import ROOT, invoke

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def test_the_tutorial(tmp_path, warm_engine, monkeypatch):
    monkeypatch.setattr(EngineChoice, "open", lambda *_: nullcontext(warm_engine))
    folder, outputs = tmp_path, []
    for kind, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text(encoding="utf-8")):
        if kind != "console":
            first, _, content = text.partition("\n")
            (folder / first.split()[1]).write_text(content, encoding="utf-8")
            continue
        for _, program, *arguments in map(shlex.split, text.splitlines()):
            if program == "cd":
                folder /= arguments[0]
                continue
            result = invoke(folder, *arguments)
            assert result.exit_code == 0, result.output
            outputs.append(result.output)
    assert sum(": fair (50 variants" in output for output in outputs) == 2
    assert "Squaring the period" in (folder / "reports/pendulum.preview.html").read_text("utf-8")
    assert (folder / "release/hw2/007/pendulum.csv").is_file()
