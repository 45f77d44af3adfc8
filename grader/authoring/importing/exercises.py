"""The names and the files of the exercises that an assignment's notebooks become."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from generator.bank import Bank
from generator.cells import code_cell, markdown_cell, notebook_json
from generator.errors import UserError
from grader.authoring.importing.model import Master, MasterCell, PeerAssignment, SupportFiles
from grader.authoring.importing.solution import solution_text
from grader.authoring.importing.statement import statement_text

_LONGEST_ID = 60
_AFRESH = "# This part starts with no variables.\n%reset -f"


def assignment_name(title: str) -> str:
    return re.sub(r"[^\w.-]+", "-", title).strip(".-") or "imported"


def exercise_ids(assignment: str, masters: Sequence[Master]) -> list[str]:
    """As ``ps1-problem1``. An id rests on the two names alone, so it outlasts any edit."""
    ids: list[str] = []
    for master in masters:
        whole = "-".join(dict.fromkeys(map(_slug, (assignment, master.path.stem))))
        if len(whole) > _LONGEST_ID or whole in (*ids, *Bank().ids()):
            whole = f"{whole[: _LONGEST_ID - 7]}-{_short_digest(master.path.stem)}"
        ids.append(whole)
    return ids


def exercise_files(exercise_id: str, master: Master, files: SupportFiles) -> dict[str, bytes]:
    """By path within the course."""
    beside = files.handed_out | master.pictures
    return {
        f"exercises/{exercise_id}.md": statement_text(master).encode(),
        f"solutions/{exercise_id}.py": solution_text(master, files.for_grading).encode(),
        **{f"exercises/{exercise_id}/{name}": content for name, content in beside.items()},
    }


def graded_masters(peer: PeerAssignment) -> list[Master]:
    """The others are added to the files that are handed out, without their solutions."""
    if not (graded := [master for master in peer.masters if master.graded]):
        raise UserError(
            f"{peer.masters[0].path} has no test and nothing to mark by hand. Add one, or hand "
            "the notebook out without fitgrade."
        )
    for master in (each for each in peer.masters if not each.graded):
        cells = [(code_cell if e.is_code else markdown_cell)(e.text) for e in master.pieces]
        name = master.path.name
        peer.files.handed_out |= {name: notebook_json(cells).encode(), **master.pictures}
        peer.notes.append(f"{name} has nothing to grade. Its students' version goes out as a file.")
        peer.notes += [f"{name}: {note}" for note in master.notes]
    for master in graded if len(graded) > 1 else ():
        # They become one notebook, and must still not share their variables.
        if code := [at for at, each in enumerate(master.pieces) if each.is_code]:
            master.pieces.insert(code[0], MasterCell(True, _AFRESH))
    return graded


def _slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower().replace("ı", "i"))
    slug = "-".join(re.findall("[a-z0-9]+", letters.encode("ascii", "ignore").decode()))
    return slug or _short_digest(name)


def _short_digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
