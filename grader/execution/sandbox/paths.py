"""What a job may read, and what is kept from it."""

import os
import site
import stat
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.execution.sandbox.model import SandboxPlan

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")

_SYSTEM = """
/usr /bin /sbin /lib /lib64 /nix/store /gnu/store /var/cache/fontconfig /sys/devices/system/cpu
/etc/alternatives /etc/fonts /etc/group /etc/ld.so.cache /etc/localtime /etc/matplotlibrc
/etc/mime.types /etc/nsswitch.conf /etc/os-release /etc/passwd /etc/timezone
"""
_MACOS = """
/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Fonts
/opt/homebrew/Cellar /opt/homebrew/lib /opt/homebrew/opt /opt/local/lib /private/etc/apache2
/private/var/db/dyld /private/var/db/timezone /private/var/select
"""
# Never a whole prefix: it can be a home or a course folder.
_IN_PREFIX = """
bin lib lib64 pyvenv.cfg Python Resources fonts etc/fonts share/fonts share/zoneinfo
share/jupyter/kernels
"""


def readable_paths() -> tuple[str, ...]:
    """The system's programs and Python's installation, as spelled and with links resolved.

    A folder is not readable merely for being on ``sys.path``.
    """
    prefixes = {sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}
    paths = [
        *_SYSTEM.split(),
        *(_MACOS.split() if sys.platform == "darwin" else ()),
        *(f"{prefix}/{part}" for prefix in prefixes for part in _IN_PREFIX.split()),
        sysconfig.get_path("stdlib"),
        *_package_folders(),
        *_links_from(Path(sys.executable)),
    ]
    present = {os.path.normpath(path) for path in paths if os.access(path, os.F_OK)}
    return tuple(sorted(present | {os.path.realpath(path) for path in present}))


def _package_folders() -> list[str]:
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    named = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    return [*site.getsitepackages(), *own, *named]


def _links_from(path: Path) -> Iterator[str]:
    yield str(path)
    if path.is_symlink():
        yield from _links_from(path.parent.resolve() / path.readlink())


def hidden_paths(asked: Iterable[Path]) -> tuple[str, ...]:
    """``asked``, the user's home, and each copy of fitgrade in reach, which carries solutions."""
    origin = Path(__file__).resolve().parents[3]
    folders = {Path(folder).resolve() for folder in _package_folders()}
    installed = [
        folder / name
        for folder in folders
        if folder == origin or os.access(folder / "generator" / "shipped", os.F_OK)
        for name in ("fitgrade", "generator", "grader")
    ]
    own = installed if origin in folders else [origin, *installed]
    # Service accounts have a system folder for a home.
    home = [] if str(Path.home()) in ("/", "/usr/sbin", *_SYSTEM.split()) else [Path.home()]
    return tuple(sorted({os.path.realpath(path) for path in (*asked, *own, *home)}))


def boundaries(plan: SandboxPlan) -> list[tuple[Path, bool]]:
    """Each place where readability changes, outermost first, and whether it is readable."""
    marks = {Path(path): True for path in plan.readable if os.path.realpath(path) == path}
    hidden = (*plan.hidden, os.path.realpath(tempfile.gettempdir()))
    marks |= {Path(path): False for path in hidden if os.access(path, os.F_OK)}
    return [
        (path, readable)
        for path, readable in sorted(marks.items())
        if readable != next((marks[parent] for parent in path.parents if parent in marks), False)
    ]


def open_to_others(path: Path) -> bool:
    """Whether file modes let a stranger into a folder, or read a file."""
    if not path.exists():
        return False
    needed = stat.S_IXOTH if path.is_dir() else stat.S_IROTH
    reachable = all(parent.stat().st_mode & stat.S_IXOTH for parent in path.parents)
    return reachable and bool(path.stat().st_mode & needed)
