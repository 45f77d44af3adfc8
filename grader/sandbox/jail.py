"""Starting jobs under a plan."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from grader.sandbox.model import Plan, Quota
from grader.sandbox.prisoner import Prisoner


class Jail:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def __enter__(self) -> "Jail":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every prisoner."""

    def start(
        self,
        files: Mapping[str, bytes],
        limits: Quota,
        main: Callable[[], object],
        keep_fds: Collection[int] = (),
    ) -> Prisoner:
        scratch, environment = _scratch(files)
        if pid := os.fork():
            return Prisoner(pid, scratch)
        try:
            os.setsid()
            null = os.open(os.devnull, os.O_RDWR)
            for fd in {0, 1, 2} - {*keep_fds}:
                os.dup2(null, fd)
            low = 3
            for fd in [*sorted(fd for fd in keep_fds if fd > 2), 1 << 20]:
                os.closerange(low, fd)
                low = fd + 1
            os.chdir(scratch / "work")
            os.environ.update(environment)
            tempfile.tempdir = None
            main()
            os._exit(0)
        finally:
            os._exit(1)

    def spawn(
        self,
        files: Mapping[str, bytes],
        limits: Quota,
        argv: Sequence[str],
        environment: Mapping[str, str] | None = None,
    ) -> Prisoner:
        scratch, own = _scratch(files)
        process = subprocess.Popen(
            argv,
            cwd=scratch / "work",
            env={**(os.environ if environment is None else environment), **own},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        return Prisoner(process.pid, scratch, process)


def _scratch(files: Mapping[str, bytes]) -> tuple[Path, dict[str, str]]:
    scratch = Path(tempfile.mkdtemp(prefix="fitgrade-"))
    for name in ("work", "home", "tmp"):
        (scratch / name).mkdir()
    for name, content in files.items():
        path = scratch / "work" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return scratch, {"HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp")}
