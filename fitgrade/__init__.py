"""Teach and grade data analysis.

These are the public names: the first group writes an exercise, the second runs a course.
Each is loaded when first used, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fitgrade import stats as stats
    from generator.authoring import Array as Array
    from generator.authoring import Rng as Rng
    from generator.authoring import Table as Table
    from generator.authoring import answer as answer
    from generator.authoring import before_each_cell as before_each_cell
    from generator.authoring import check as check
    from generator.authoring import condition as condition
    from generator.authoring import data as data
    from generator.authoring import figure as figure
    from generator.authoring import formerly as formerly
    from generator.authoring import given as given
    from generator.authoring import handed_out as handed_out
    from generator.authoring import hidden as hidden
    from generator.authoring import measured as measured
    from generator.authoring import step as step
    from generator.authoring import worked as worked
    from generator.errors import AuthorError as AuthorError
    from generator.errors import UserError as UserError
    from generator.kinds.plot import Curve as Curve
    from generator.kinds.plot import Plot as Plot
    from generator.kinds.plot import Points as Points
    from generator.tolerance import EXACT as EXACT
    from generator.tolerance import P_VALUE as P_VALUE
    from generator.tolerance import absolute as absolute
    from generator.tolerance import decimals as decimals
    from generator.tolerance import relative as relative
    from generator.tolerance import significant_figures as significant_figures
    from generator.tolerance import standard_errors as standard_errors
    from grader.authoring.own_data import own_data as own_data
    from grader.authoring.vetting import exercises_to_vet as exercises_to_vet
    from grader.authoring.vetting import vet as vet
    from grader.course import open_course as open_course
    from grader.course.creation import init_course as init_course
    from grader.course.generation import generate as generate
    from grader.pipeline import EngineChoice as EngineChoice
    from grader.pipeline import grade as grade
    from grader.policy import grades as grades
    from grader.term.exports.formats import export as export

_NAMES = {
    "generator.authoring": "Array Rng Table answer before_each_cell check condition data figure "
    "formerly given handed_out hidden measured step worked",
    "generator.errors": "AuthorError UserError",
    "generator.kinds.plot": "Curve Plot Points",
    "generator.tolerance": (
        "EXACT P_VALUE absolute decimals relative significant_figures standard_errors"
    ),
    "grader.course": "open_course",
    "grader.course.creation": "init_course",
    "grader.term.exports.formats": "export",
    "grader.course.generation": "generate",
    "grader.policy": "grades",
    "grader.pipeline": "EngineChoice grade",
    "grader.authoring.own_data": "own_data",
    "grader.authoring.vetting": "exercises_to_vet vet",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = ["stats", *_HOMES]

    def __getattr__(name: str) -> object:
        if name == "stats":
            return import_module("fitgrade.stats")
        if name not in _HOMES:
            raise AttributeError(f"module 'fitgrade' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
