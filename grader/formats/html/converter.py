"""A process that converts formulas, one line of JSON each. It is run as a script.

The converter is native code, which some formulas keep busy for ever or make overflow its stack.
"""

import faulthandler
import json
import sys

from math_core import LatexError, LatexToMathML


def main(seconds: float) -> None:
    converter = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True, max_expansions=50)
    for line in sys.stdin:
        latex, display = json.loads(line)
        # Its watchdog ends the process even while native code holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            mathml = converter.convert_with_local_state(latex, displaystyle=display)
        except LatexError:
            mathml = None
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.write(json.dumps(mathml) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main(float(sys.argv[1]))
