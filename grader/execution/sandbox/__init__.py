"""Confinement of student code. docs/security.md says what is guaranteed, and how.

In the instructor's process (any thread, so it can overlap the warm parent's imports)::

    from grader.execution.sandbox.planning import plan_confinement

    plan = plan_confinement("full", hidden=[course, submissions])  # or UserError
    text = plan.to_json()

In the warm parent, which needs the standard library only and imports nothing later::

    with Jail(SandboxPlan.from_json(text)) as jail:
        prisoner = jail.start(files, limits, main, keep_fds=[channel])
        prisoner.interrupt()  # SIGINT to the process that runs main
        prisoner.breach()     # "memory", "processes", "disk" or None; ask every 50 ms or so
        prisoner.status()     # None while it runs, else the exit code, or minus the signal
        prisoner.end()        # always; leaves no process and no file

``start`` forks. ``main`` runs in the working folder, which holds ``files``, with HOME and TMPDIR
private, descriptors 0 to 2 on the null device unless kept, and all others closed. Its return
ends the process with 0, an exception with 1. ``spawn`` runs a command instead, with pipes as
``prisoner.stdin`` and ``prisoner.stdout``, and works where there is no fork and on macOS.

What callers must heed:

- The scratch folder may be invisible from outside: talk to a prisoner through descriptors.
  Unix sockets work between its own processes, under TMPDIR. On older kernels the warden puts a
  new socket in the place of one that connects, so set its options afterwards.
- fitgrade's own packages are unreadable inside. Import them before ``start``, and hand a new
  interpreter its code as a file or through ``-c``. Start it without ``-I``, ``-E`` or ``-S`` and
  pass on ``os.environ``, or multiprocessing, psutil and shell lines may not work in it.
- All of a job's processes stay in one process group: ``setsid`` and ``setpgid`` succeed but do
  nothing. So signal a kernel by its id. jupyter_client's ``killpg`` would hit its sender too.
- Threads count against ``limits.processes``.
- Time and output are the caller's to limit. When the jail's process exits or is killed, every
  prisoner and scratch folder goes with it, so it should exit when its own parent has gone.
- As root with neither Landlock nor namespaces ("container"), only file modes hide things: each
  hidden folder must be closed to other users, and Python must be open to them.
"""

from grader.execution.sandbox.jail import Jail
from grader.execution.sandbox.model import Breach, Isolation, JailError, SandboxPlan
from grader.execution.sandbox.prisoner import Prisoner

__all__ = ["Breach", "Isolation", "Jail", "JailError", "Prisoner", "SandboxPlan"]
