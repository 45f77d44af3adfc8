"""What the zip's ``setup.sh`` and ``run_autograder`` start."""

import os
import stat
import sys
from pathlib import Path

from fitgrade.lms.gradescope.autograder import rehearse, run
from fitgrade.lms.gradescope.container import Folders
from generator.errors import UserError
from grader.execution.sandbox.paths import hidden_paths, open_to_others


def main() -> None:
    folders = Folders(Path(os.environ["AUTOGRADER_ROOT"]).resolve())
    # With neither Landlock nor namespaces, only file modes hide anything.
    for path in filter(open_to_others, map(Path, hidden_paths(folders.private))):
        path.chmod(path.stat().st_mode & ~stat.S_IRWXO)
    try:
        (rehearse if "--rehearse" in sys.argv else run)(folders)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
