"""Reading an nbgrader assignment: its notebooks, their header and footer, and its files."""

from fnmatch import fnmatch
from pathlib import Path

from grader.authoring.importing.autotests import expanded
from grader.authoring.importing.finding import Origin
from grader.authoring.importing.model import Master, PeerAssignment, SupportFiles
from grader.authoring.importing.nbgrader_cells import add_cells, regions_of
from grader.authoring.importing.nbgrader_config import CONFIG_FILE, NbgraderConfig
from grader.authoring.importing.running import Runner
from grader.authoring.importing.sources import SourceCell, read_cells
from grader.authoring.importing.support import files_under, is_named, read_files, withhold_secrets


def read_nbgrader(origin: Origin, config: NbgraderConfig, runner: Runner) -> PeerAssignment:
    """A notebook that is in no assignment's folder takes only the files that it names."""
    notebooks, notes = origin.notebooks, list[str]()
    header, footer = (_framing(config, which, notes) for which in ("header", "footer"))
    sources = {path: [*header, *read_cells(path), *footer] for path in notebooks}
    text = "\n".join(cell.text for cells in sources.values() for cell in cells)
    files = _files(notebooks[0].parent, config, text if origin.is_loose else None, notes)
    masters = []
    for path, cells in sources.items():
        masters.append(Master(path, "nbgrader"))
        released = expanded(cells, path, config, lambda code: runner.probe(code, files))
        add_cells(masters[-1], released, config)
    support = SupportFiles(files)
    _blank_modules(support, masters, config, notes)
    withhold_secrets(support, masters, notes, [each.begin for each in regions_of(config)])
    notes += [f"{each.name} is a link, and was read." for each in notebooks if each.is_symlink()]
    return PeerAssignment(origin.title, masters, support, notes=notes)


def _blank_modules(
    files: SupportFiles, masters: list[Master], config: NbgraderConfig, notes: list[str]
) -> None:
    """Students get a module that their notebook uses without its solutions and hidden tests."""
    shown = "\n".join(piece.text for master in masters for piece in master.pieces)
    solutions, hidden, _ = regions_of(config)
    for name, content in list(files.handed_out.items()):
        if name.endswith(".py") and is_named(name, shown):
            text, place = content.decode(errors="replace"), str(masters[0].path.parent / name)
            blank = hidden.cut(solutions.cut(text, place, config["code_stub"].split("\n")), place)
            if blank != text:
                files.handed_out[name], files.for_grading[name] = blank.encode(), content
                notes.append(
                    f"{name} is handed out without its solutions and hidden tests. As under "
                    "nbgrader, the tests use your version of it, and not the student's."
                )


def _framing(config: NbgraderConfig, which: str, notes: list[str]) -> list[SourceCell]:
    if not (config.root and config[which]):
        return []
    path = config.root / config[which]
    if not path.is_file():
        notes.append(f"Left out: the {which} {config[which]}, which is not there.")
        return []
    if not path.resolve().is_relative_to(config.root):
        notes.append(f"The {which} was read from {path.resolve()}, outside the course.")
    return read_cells(path)


def _files(
    folder: Path, config: NbgraderConfig, naming: str | None, notes: list[str]
) -> dict[str, bytes]:
    ignored, unnamed = [], []
    own = (CONFIG_FILE, "gradebook.db", config["autotest_filename"])

    def matches(path: Path, setting: str) -> bool:
        return any(fnmatch(path.name, str(pattern)) for pattern in config[setting])

    def is_wanted(path: Path) -> bool:
        name, is_top = path.relative_to(folder).as_posix(), path.parent == folder
        if path.name in own or (is_top and path.suffix == ".ipynb"):
            return False
        if naming is not None and is_top and not is_named(name, naming):
            unnamed.append(name)
            return False
        is_large = path.is_file() and path.stat().st_size > 1000 * config["max_file_size"]
        if matches(path, "ignore") or is_large or (path.is_file() and not matches(path, "include")):
            ignored.append(name)
            return False
        return True

    files = read_files(files_under(folder, folder, notes, is_wanted), folder)
    if ignored:
        notes.append(f"Left out, as by nbgrader: {', '.join(ignored)}.")
    if unnamed:
        notes.append(
            f"Left out: {len(unnamed)} beside the notebook that it does not name, such as "
            f"{unnamed[0]}. To take every file, import the folder."
        )
    return files
