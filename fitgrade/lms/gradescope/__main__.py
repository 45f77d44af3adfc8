"""What the zip's ``setup.sh`` and ``run_autograder`` start."""

import os
import sys
from pathlib import Path

from fitgrade.lms.gradescope.autograder import rehearse, run
from fitgrade.lms.gradescope.container import Layout
from generator.errors import UserError

if __name__ == "__main__":
    layout = Layout(Path(os.environ["AUTOGRADER_ROOT"]).resolve())
    try:
        (rehearse if "--rehearse" in sys.argv else run)(layout)
    except UserError as error:
        sys.exit(str(error))
