"""From a bundle of names to its attempts, with their content."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count

from grader.intake import nbgrader, problems
from grader.intake.bundles import CANVAS_RENAMING, Bundle
from grader.intake.choice import Evidence, choose, examine, versions
from grader.intake.model import Arrival
from grader.intake.names import Directory
from grader.intake.problems import RefusedError
from grader.intake.tree import Node, archive_problem
from grader.limits import OverLimitError, Overruns, limited

_MAX_COMPARED = 50
_NO_ATTEMPT = (-1, 0)
"""The order of what must not displace real work, such as a PDF."""


def read_bundle(
    bundle: Bundle, directory: Directory, picked: Collection[Node]
) -> Iterator[Arrival]:
    """Each attempt in the bundle, as yet with no student. ``picked`` files need no choosing."""
    nodes = nbgrader.of_assignment(_by_path(bundle), directory.assignment)
    claim = bundle.claim
    empty = Arrival(
        bundle.source,
        None,
        None,
        submitted_at=claim.submitted_at,
        late=claim.late,
        order=(max(bundle.serials.values(), default=0), 0),
        left_out=tuple(node.source for node in nodes.values() if node.load is None),
    )
    try:
        contents = _contents(nodes)
    except RefusedError as error:
        everything = tuple(node.source for node in nodes.values())
        yield replace(empty, problem=str(error), left_out=everything)
        return
    overruns = Overruns()  # shared, so that a thousand costly files cost no more than two
    paths = [path for path in contents if nodes[path].is_notebook]
    chosen = [path for path in paths if nodes[path] in picked]
    paths = paths or [path for path in contents if looks_like_notebook(contents[path], overruns)]
    paths = chosen if chosen and (len(directory.parts) < 2 or paths[_MAX_COMPARED:]) else paths
    if not paths:
        causes = filter(None, map(archive_problem, nodes.values()))
        cause = next(causes, None)
        order = empty.order if cause else _NO_ATTEMPT
        yield replace(empty, files=contents, problem=cause or problems.NO_NOTEBOOK, order=order)
        return
    serials = {path: bundle.serials.get(nodes[path], 0) for path in paths}
    compared = sorted(paths) if 1 < len(paths) <= _MAX_COMPARED else []
    evidence = {path: examine(contents[path], overruns) for path in compared}
    groups = _groups(evidence, chosen, directory) or [chosen or paths]
    found = [
        _attempts({path: serials[path] for path in group}, evidence, directory, bool(claim.account))
        for group in groups
    ]
    if not all(found):
        yield replace(empty, files=contents, problem=problems.SEVERAL_NOTEBOOKS)
        return

    def arrival(path: str, order: tuple[int, ...]) -> Arrival:
        files = _beside(path, contents)
        # What an LMS says of the time holds: a student can write any file.
        time = claim.submitted_at if claim.account else nbgrader.collected_at(files)
        return replace(
            empty,
            source=nodes[path].source,
            notebook=path.rpartition("/")[2],
            files=files,
            order=order,
            saved_at=nodes[path].saved_at,
            submitted_at=time,
        )

    if len(found) == 1:
        yield from (arrival(path, order) for path, order in found[0].items())
        return
    last = [max(each, key=each.__getitem__) for each in found]
    yield _joined(arrival(last[0], empty.order), [contents[path] for path in last], overruns)


def _groups(
    evidence: Mapping[str, Evidence], chosen: list[str], directory: Directory
) -> list[list[str]]:
    """Of the notebooks that another grader handed out, each with the versions to choose from."""
    if any(evidence[path].stamp for path in chosen or evidence if path in evidence):
        return []
    theirs = {path: each for path, each in evidence.items() if not each.stamp}
    parts = nbgrader.parts(theirs, directory.parts)
    damaged = [path for path, each in evidence.items() if not each.readable]
    if damaged and not chosen and not all(parts):  # it may be the one that is missing
        return [damaged[:1]]
    others = [[path] for path in chosen if not any(path in each for each in parts)]
    return [[p for p in each if p in chosen] or each for each in (*parts, *others) if each]


def _joined(first: Arrival, notebooks: list[bytes], overruns: Overruns) -> Arrival:
    """The several notebooks of one assignment are one attempt. Each is also kept as it came."""
    try:
        whole = limited("reading", nbgrader.joined, notebooks, overruns=overruns)
    except OverLimitError:
        return replace(first, notebook=None, problem=problems.SUBMISSION_TOO_LARGE)
    name = next(n for k in count(1) if (n := f"{'all-' * k}notebooks.ipynb") not in first.files)
    return replace(first, notebook=name, files={**first.files, name: whole})


def looks_like_notebook(content: bytes, overruns: Overruns | None = None) -> bool:
    return b"{" in content[:16] and examine(content, overruns).readable


def _by_path(bundle: Bundle) -> dict[str, Node]:
    """The files under paths that can all exist at once."""
    folders = {
        path[: slash.start()] for path, _ in bundle.files for slash in re.finditer("/", path)
    }
    nodes: dict[str, Node] = {}
    number = 0
    newest_first = sorted(bundle.files, key=lambda pair: -bundle.serials.get(pair[1], 0))
    for path, node in newest_first:
        folder, slash, name = path.rpartition("/")
        while path in nodes or path in folders:
            number = max(number + 1, len(nodes))
            path = f"{folder}{slash}{number}-{name[-50:]}"
        nodes[path] = node
    return nodes


def _contents(nodes: Mapping[str, Node]) -> dict[str, bytes]:
    for node in nodes.values():
        if node.problem in (problems.NOT_READABLE, problems.TOO_DEEP) and node.load is None:
            raise RefusedError(node.problem)  # The notebook may need it, so no mark would be fair.
        if node.size > problems.MAX_FILE_BYTES:
            raise RefusedError(node.problem or problems.FILE_TOO_LARGE)
    size = sum(node.size for node in set(nodes.values()))
    if size > problems.MAX_SUBMISSION_BYTES or len(nodes) > problems.MAX_SUBMISSION_FILES:
        raise RefusedError(problems.SUBMISSION_TOO_LARGE)
    return {path: node.read() for path, node in nodes.items() if node.load}


def _attempts(
    serials: dict[str, int], known: Mapping[str, Evidence], directory: Directory, from_lms: bool
) -> dict[str, tuple[int, ...]]:
    """The notebooks to grade with their order, or nothing if a person must choose."""
    paths = sorted(serials)
    if len(paths) == 1:
        return {paths[0]: (serials[paths[0]], 0)}
    if len(paths) > _MAX_COMPARED:
        return {}
    evidence = {path: known[path] for path in paths}
    chosen = choose(evidence, directory)
    for group in (paths, chosen):
        order = _uploads(group, serials) if from_lms else versions(group)
        if order and len(group) > 1 and _one_assignment(evidence, group):
            # An untouched handout that was saved later is no later attempt.
            return {
                path: _NO_ATTEMPT
                if any(evidence[path].is_blank_beside(evidence[other]) for other in group)
                and not evidence[path].was_run
                else (serials[path], *order[path])
                for path in group
            }
    return {chosen[0]: (serials[chosen[0]], 0)} if len(chosen) == 1 else {}


def _uploads(paths: list[str], serials: dict[str, int]) -> dict[str, tuple[int, ...]] | None:
    """Canvas calls a second upload of hw1.ipynb hw1-1.ipynb."""
    names = {CANVAS_RENAMING.sub("", path) for path in paths}
    distinct = len({serials[path] for path in paths}) == len(paths)
    return dict.fromkeys(paths, (0,)) if distinct and len(names) == 1 else None


def _one_assignment(evidence: Mapping[str, Evidence], paths: list[str]) -> bool:
    return len({stamp.assignment for path in paths if (stamp := evidence[path].stamp)}) <= 1


def _beside(notebook: str, contents: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files as seen from the notebook's folder. Those outside it move in."""
    folder = notebook[: notebook.rfind("/") + 1]
    files = {
        path.removeprefix(folder): content
        for path, content in contents.items()
        if path.startswith(folder)
    }
    taken = {path.split("/")[0] for path in files}
    for path, content in contents.items():
        if not path.startswith(folder):
            files[f"_outside/{path}" if path.split("/")[0] in taken else path] = content
    return files
