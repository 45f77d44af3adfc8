"""Well-known changes to libraries: the only signs of other versions where no output was saved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from generator.versions import Versions, numbers


@dataclass(frozen=True)
class Change:
    library: str
    since: str
    removed: str = ""
    """A pattern for the names that went. They count in an error, and anywhere in the code."""
    errors: tuple[str, ...] = ()
    """Patterns for what older code now raises, as ``Name: message``."""
    code: tuple[str, ...] = ()
    """Patterns for code that now gives another result, and raises nothing."""


def _keyword(functions: str, keywords: str) -> str:
    return rf"\b(?:{functions})\(\) got an unexpected keyword argument '(?:{keywords})'"


_CHANGES = (
    Change("numpy", "2.0", errors=("was removed in",)),
    Change("numpy", "2.2", errors=("truth value of an empty array",)),
    Change("numpy", "2.3", "tostring", ("binary mode of fromstring",)),
    Change(
        "numpy",
        "2.4",
        "trapz|in1d",
        (
            "converted to Python scalars",
            r"setting an array element with a sequence\.$",  # x[0] = np.ones(1)
            r"Calling np\.sum\(generator\)",
            _keyword("(?:nan)?(?:percentile|quantile)", "interpolation"),
            _keyword("reshape|corrcoef", "newshape|bias|ddof"),
        ),
    ),
    Change("numpy", "2.5", "row_stack"),
    Change(
        "pandas",
        "2.0",
        "iteritems",
        ("'(?:Series|DataFrame)' object has no attribute '(?:append|mad)'",),
    ),
    Change(
        "pandas",
        "3.0",
        "applymap|delim_whitespace|infer_datetime_format|date_parser|keep_date_col",
        (
            r"^KeyError: -?\d+$",  # a position, in a Series with labels
            "is read-only",
            "^TypeError: Invalid value .* for dtype",
            "invalid error value specified|errors must be one of 'raise'",
            r"real number, not '?Series",
            "'(?:Series|DataFrame)' object has no attribute '(?:ravel|view|pad|backfill|swapaxes)'",
            "GroupBy' object has no attribute '(?:fillna|grouper|dtypes)'",
            "'pandas' has no attribute 'value_counts'",
            "(?:unique|factorize) requires a Series",
            "dtype-less sequences|Can not interpolate with method|use_inf_as_na",
            r"(?:Invalid frequency|invalid unit abbreviation): \d*[AHLMNQSTUY]\b",
            r"\.to_\w+\(\) takes from 1 to 2 positional",
            _keyword("fillna|replace|ffill|bfill|interpolate", "method|limit|downcast"),
            _keyword("groupby|rolling|expanding|ewm|resample|read_csv", "axis|kind|verbose"),
        ),
        (
            r"""\[["'][^\]\n]{1,80}\](?:\.i?loc)?\[[^\n]{1,200}?\] *[-+*/]?=[^=]""",  # t["a"][0]=1
            r"(?:\]|\.\w{1,80})\.\w{1,80}\([^\n]{0,200}?inplace *= *True",  # on one column
            r"\b(?:agg|aggregate|aggfunc|transform)\b[^\n]{0,200}?\b(?:np|numpy)\.(?:std|var)\b(?!\()",
            r"\.groupby\([^\n]{0,80}?\)\.apply\(",  # the function no longer gets the key's column
            r"""\.dtypes? *[=!]= *(?:object\b|["'](?:O|object)["'])""",  # text is now `str`
        ),
    ),
    Change("scipy", "1.14", "simps|cumtrapz"),
    Change(
        "scipy",
        "1.17",
        "find_repeats|sph_harm|lpmn|lpn",
        (
            r"'scipy\.linalg' has no attribute 'kron'",
            r"linregress\(\) missing 1 required positional argument: 'y'",
            r"ttest_ind\(\) takes 2 positional",
            _keyword("ttest_ind", "permutations|random_state"),
        ),
    ),
    Change(
        "matplotlib",
        "3.11",
        "plot_date",
        ("'get_cmap'", "label must be scalar or have the same", _keyword("boxplot", "labels")),
        (r"\bcm\.get_cmap\b",),
    ),
)


def is_known_error(error: str, versions: Versions) -> bool:
    """Whether a change that these versions have would raise it."""
    patterns = (
        pattern
        for change in _made_by(versions)
        for pattern in (*change.errors, change.removed and f"'(?:{change.removed})'")
    )
    is_for_newer = error.startswith("SyntaxError: f-string") and not _has(
        versions, "python", "3.12"
    )
    return is_for_newer or any(each and re.search(each, error, re.DOTALL) for each in patterns)


def has_known_code(code: str, versions: Versions) -> bool:
    """Whether a change that these versions have bears on it."""
    patterns = (
        pattern
        for change in _made_by(versions)
        for pattern in (*change.code, change.removed and rf"\b(?:{change.removed})\b")
    )
    return any(each and re.search(each, code) for each in patterns)


def _made_by(versions: Versions) -> Iterator[Change]:
    """Where a version was not recorded, its changes are taken to be made."""
    for change in _CHANGES:
        if change.library not in versions or _has(versions, change.library, change.since):
            yield change


def _has(versions: Versions, name: str, least: str) -> bool:
    return name in versions and numbers(versions[name]) >= numbers(least)
