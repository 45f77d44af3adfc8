import pytest

from generator.named_files import named_files

FILES = (
    *("data/t.csv", "t.csv", "solutions/near.csv", "solutions/lab/__init__.py"),
    *("secret.key", "roster.csv", "gradebook.sqlite", "gradebook.sqlite-wal"),
    *("release/hw1/s01/a.csv", "feedback/hw1/s01.html", "../outside.csv"),
)


@pytest.fixture
def named(tmp_path):
    root = tmp_path / "course"
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "solutions/_helper.py").write_text("import one, _helper\nTABLE = 'near.csv'")
    (root / "solutions/lab/fits.py").write_text("from .units import *")
    (root / "solutions/lab/units.py").touch()
    (root / "solutions/key.txt").symlink_to(root / "secret.key")
    (root / "solutions/linked.csv").symlink_to(tmp_path / "outside.csv")

    def names(source):
        (root / "solutions/one.py").write_text(source)
        found = named_files(root / "solutions/one.py", root)
        return [path.relative_to(root).as_posix() for path in found]

    return names


@pytest.mark.parametrize(
    "source",
    [
        "own_data('../data/t.csv', rng)",
        "open('data/t.csv')",
        "Path(__file__).parent.parent / 'data' / 't.csv'",
        "(Path(__file__).parent / '..' / 'data' / 't.csv').read_text()",
        "pathlib.Path('data', 't.csv')",
        "HERE.joinpath('..', 'data').joinpath('t.csv')",
        "os.path.join(os.path.dirname(__file__), '..', 'data', 't.csv')",
        "DATA = Path(__file__).parents[1] / 'data'\ndef table(): return load(DATA / 't.csv')",
        "np.loadtxt('data/t.csv') / 2",
    ],
)
def test_a_path_is_found_however_it_is_joined(named, source):
    assert named(source) == ["data/t.csv"]


def test_siblings_are_followed(named):
    assert named("import numpy, _helper") == ["solutions/_helper.py", "solutions/near.csv"]
    assert named("from lab import fits") == [
        f"solutions/lab/{name}.py" for name in ("__init__", "fits", "units")
    ]


def test_a_link_keeps_its_own_name(named):
    assert named("own_data('linked.csv')") == ["solutions/linked.csv"]


@pytest.mark.parametrize("name", [*FILES[4:], "key.txt", "data", "gone.csv", "a\0b", "x" * 999])
def test_only_material_is_named(named, name):
    assert named(f"open({name!r}), open({'../' + name!r})") == []


def test_a_file_that_does_not_parse_names_nothing(named):
    assert named("own_data('near.csv'") == []
