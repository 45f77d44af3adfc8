"""Reading an otter assignment: its master notebook, its files and its requirements."""

import os
from pathlib import Path
from urllib.parse import unquote

from generator.pictures import is_picture, linked_pictures
from grader.authoring.importing.model import Master, PeerAssignment, SupportFiles
from grader.authoring.importing.otter_blocks import outline_of
from grader.authoring.importing.otter_cells import add_outline
from grader.authoring.importing.otter_config import OtterConfig, read_config, read_named_file
from grader.authoring.importing.sources import read_cells
from grader.authoring.importing.support import files_under, read_files, withhold_secrets


def read_otter(path: Path) -> PeerAssignment:
    notes: list[str] = []
    outline = outline_of(read_cells(path), path)
    config = read_config(outline.settings, path.parent, notes)
    master = Master(path, "otter", seeding=config.seeding(path))
    add_outline(master, outline, config)
    files = _files(master, config, notes)
    withhold_secrets(files, [master], notes)
    requirements = _requirements(path.parent, config, notes)
    title = str(config.values.get("name") or path.stem)
    return PeerAssignment(title, [master], files, requirements, notes=[*notes, *config.notes()])


def _files(master: Master, config: OtterConfig, notes: list[str]) -> SupportFiles:
    folder = master.path.parent

    def read(names: list[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for top in (Path(os.path.normpath(folder / name)) for name in names):
            # Otter puts a folder beside the notebook, however deep it lay.
            base = top.parent if top.is_dir() and top != folder else folder
            found |= read_files(files_under(top, folder, notes), base)
        return found

    links = [link for each in master.pieces for link in linked_pictures(each.text)]
    pictures = [e for e in map(unquote, links) if is_picture(e) and e not in master.pictures]
    files = SupportFiles(
        read([*config.paths("files"), *dict.fromkeys(pictures)]),
        read(config.paths("autograder_files")),
        read(config.paths("student_files")),
    )
    for name in files.for_grading:
        files.handed_out.pop(name, None)
    if names := config.paths("student_files"):
        notes.append(f"Students write {', '.join(names)}, and hand in a zip with the notebook.")
    return files


def _requirements(folder: Path, config: OtterConfig, notes: list[str]) -> list[str]:
    named = config.values.get("requirements")
    if isinstance(named, list):
        return list(map(str, named))
    name = str(named or "requirements.txt")
    if (folder / name).is_file():
        return read_named_file(folder, name, notes).splitlines()
    if named:
        notes.append(f"Left out: the requirements in {name}, which is not there.")
    return []
