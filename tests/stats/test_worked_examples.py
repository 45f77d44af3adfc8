"""Each figure of the course's worked examples, mistaken variants included, is one test.

A figure that no function here computes fails its test, so none can be passed over.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tests.stats import worked_fits, worked_inference

FILE = Path(__file__).parents[3] / "shared" / "course" / "worked-examples.json"
if not FILE.is_file():
    pytest.skip("../shared/course/worked-examples.json is absent", allow_module_level=True)

EXAMPLES = {example["id"]: example for example in json.loads(FILE.read_text(encoding="utf-8"))}
COMPUTE = worked_fits.EXAMPLES | worked_inference.EXAMPLES


@cache
def computed(example):
    data = EXAMPLES[example]["data"]
    return COMPUTE[example](**{k: np.array(v) if type(v) is list else v for k, v in data.items()})


@pytest.mark.parametrize(
    ("example", "name", "figure"),
    [
        pytest.param(example, name, figure, id=f"{example}:{name}")
        for example, content in EXAMPLES.items()
        for part in ("values", "variants")
        for name, figure in content.get(part, {}).items()
    ],
)
def test_figure(example, name, figure):
    found, expected = computed(example)[name], figure["value"]
    if isinstance(expected, bool | str):
        assert found == expected
    else:
        tolerance = figure.get("rtol", 1e-9)
        assert found == pytest.approx(expected, rel=tolerance, abs=0 if expected else 1e-12)
