"""A folder that Gradescope made of one upload."""

from grader.course import Assignment
from grader.intake import Arrival
from grader.intake.bundles import Bundle
from grader.intake.names import Claim, Directory
from grader.intake.reading import read_bundle
from grader.intake.tree import Node


def read_upload(folder: Node, assignment: Assignment) -> Arrival:
    """One attempt, whatever its files are called, and as yet nobody's."""
    bundle = Bundle(folder.source, Claim(account="gradescope"))
    bundle.add(folder, bundle.claim)
    return next(
        read_bundle(bundle, Directory([], assignment.name, assignment.editions.parts()), ())
    )
