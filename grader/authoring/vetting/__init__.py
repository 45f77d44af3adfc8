"""Proving that an exercise is fair, over many variants and through the real grader."""

from grader.authoring.vetting.model import VettingFinding, VettingReport
from grader.authoring.vetting.session import (
    VARIANTS,
    Watcher,
    exercises_to_vet,
    languages_read,
    vet,
    vet_exercises,
    vet_one,
)

__all__ = [
    "VARIANTS",
    "VettingFinding",
    "VettingReport",
    "Watcher",
    "exercises_to_vet",
    "languages_read",
    "vet",
    "vet_exercises",
    "vet_one",
]
