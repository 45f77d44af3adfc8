from textwrap import dedent

from grader.execution.model import Job, Limits


def run(engine, *cells, names="", files=None, calls=(), plots=False, **limits):
    sources = {position: dedent(cell).strip("\n") for position, cell in enumerate(cells)}
    job = Job(sources, files or {}, frozenset(names.split()), calls, plots, Limits(**limits))
    return engine.run(job)


def stops(execution):
    return [cell.failure and cell.failure.stop for cell in execution.cells]


def final(execution):
    return {name: value for cell in execution.cells for name, value in cell.values.items()}


def printed(cell, name="stdout"):
    return "".join(output["text"] for output in cell.outputs if output.get("name") == name)


def repairs(cell):
    return {repair.kind for repair in cell.repairs}
