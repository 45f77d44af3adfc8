"""`fitgrade`, with limits scaled by $HURRY, and a fault planted in each function of $RUNAWAYS.

That is JSON: {"module:function": [a function of runaways.py, the text that sets it off]}.
"""

import json
import os
from importlib import import_module

from fitgrade.cli import main
from grader.limits import model
from tests.limits import runaways


def plant(place, fault, trigger):
    module, name = place.split(":")
    original = getattr(import_module(module), name)

    def faulty(*arguments, **options):
        if not trigger or trigger in repr(arguments):
            getattr(runaways, fault)()
        return original(*arguments, **options)

    setattr(import_module(module), name, faulty)


if __name__ == "__main__":
    if hurry := float(os.environ.get("HURRY", 0)):
        model.SECONDS.update({work: each * hurry for work, each in model.SECONDS.items()})
        model.MEGABYTES = 150
    for where, what in json.loads(os.environ.get("RUNAWAYS", "{}")).items():
        plant(where, *what)
    main()
