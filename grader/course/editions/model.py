"""An edition as plain data, which says what was asked without loading a solution."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from generator.attachments import attachment_folder
from generator.bank import statement_path
from generator.language import LANGUAGES
from generator.nodes import DrawRole


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Question(_Frozen):
    """One answer that a solution defines."""

    points: int | float
    needs: tuple[str, ...]
    """The draws that it is computed from."""
    wording: str
    """A digest of what the handout says about it."""
    at: str = ""
    """The statement's cell at which it is found."""
    is_check: bool = False


class Version(_Frozen):
    """One exercise, as one edition has it."""

    id: str
    files: Mapping[str, str]
    """The digest of its solution, its statements, and what those read or hand out, by path."""
    shipped: tuple[str, ...]
    """Those of the files that came with fitgrade. An upgrade leaves them as they are."""
    digest: str
    """Changes with the solution or with what that reads."""
    answers: Mapping[str, Question]
    draws: Mapping[str, DrawRole]
    former_names: Mapping[str, tuple[str, ...]]
    weights: Mapping[str, int | float] = {}
    dropped: tuple[str, ...] = ()

    @property
    def solution(self) -> str:
        return solution_name(self.id)

    @property
    def statements(self) -> dict[str, str]:
        """Their paths, by language."""
        return {each: name for each, name in statement_names(self.id).items() if name in self.files}

    @property
    def tables(self) -> dict[str, str]:
        """The digests of the files that the solution reads."""
        others = (self.solution, *self.statements.values())
        return {name: each for name, each in self.files.items() if name not in others}

    @property
    def attachments(self) -> dict[str, str]:
        """The digests of the files that go out with it, by path within the course."""
        return attachments_among(self.id, self.files)

    @cached_property
    def points(self) -> Mapping[str, float]:
        """Of the answers that are asked for."""
        asked = (name for name in self.answers if name not in self.dropped)
        return {name: self.weights.get(name, self.answers[name].points) for name in asked}

    def test_cell(self, name: str) -> str:
        """The cell at which this answer is a check, or ""."""
        question = self.answers.get(name)
        return question.at if question and question.is_check else ""

    @cached_property
    def test_cells(self) -> set[str]:
        return set(map(self.test_cell, self.points)) - {""}

    @property
    def shown_draws(self) -> set[str]:
        """The data and givens."""
        return {name for name, role in self.draws.items() if role != "hidden"}

    def reads_as(self, other: "Version") -> bool:
        """Whether a student would see no difference between the two."""

        def seen(version: Version) -> object:
            statements = [version.files[name] for name in version.statements.values()]
            asked = [
                (n, points, version.answers[n].wording) for n, points in version.points.items()
            ]
            return version.id, statements, asked, version.shown_draws, version.attachments

        return seen(self) == seen(other)


class Edition(_Frozen):
    versions: tuple[Version, ...]

    def version(self, exercise_id: str) -> Version | None:
        return next((each for each in self.versions if each.id == exercise_id), None)

    @property
    def max_score(self) -> float:
        return round(sum(sum(each.points.values()) for each in self.versions), 6)

    def reads_as(self, other: "Edition") -> bool:
        pairs = zip(self.versions, other.versions, strict=False)
        return len(self.versions) == len(other.versions) and all(a.reads_as(b) for a, b in pairs)


def solution_name(exercise_id: str) -> str:
    return f"solutions/{exercise_id}.py"


def attachments_among(exercise_id: str, files: Mapping[str, str]) -> dict[str, str]:
    folder = attachment_folder(Path(), exercise_id)
    return {name: each for name, each in files.items() if Path(name).is_relative_to(folder)}


def statement_names(exercise_id: str) -> dict[str, str]:
    return {each: statement_path(Path(), exercise_id, each).as_posix() for each in LANGUAGES}
