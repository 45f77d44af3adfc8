"""The Seatbelt profile that confines a command on macOS."""

import json
from pathlib import Path

from grader.execution.sandbox.model import SandboxPlan
from grader.execution.sandbox.paths import DEVICES, boundaries

PROGRAM = "/usr/bin/sandbox-exec"

_BASE = """(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read-data (literal "/"))
(allow file-read* file-write-data file-ioctl (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))"""


def command(plan: SandboxPlan, scratch: Path) -> list[str]:
    """What to put before a command. Of two rules that match, Seatbelt follows the later."""
    rules = [_BASE]
    for path, readable in boundaries(plan):
        verdict = "allow" if readable else "deny"
        rules.append(f"({verdict} file-read-data file-map-executable (subpath {_quoted(path)}))")
    rules += [f"(allow file-read* file-write-data (literal {_quoted(path)}))" for path in DEVICES]
    own = f"(subpath {_quoted(scratch)})"
    rules.append(f"(allow file-read* file-read-data file-write* file-map-executable {own})")
    rules.append(f"(allow network-bind network-inbound network-outbound {own})")
    return [PROGRAM, "-p", "\n".join(rules)]


def _quoted(path: str | Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
