"""The manual's rules on editions, written again: what each notebook is marked by.

Scores are shares, out of 10, since an added exercise doubles the points of later notebooks.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Material:
    """The course's files, as far as they bear on a mark."""

    credit: float = 0.5
    """For the slip in `rim`."""
    rim: int = 4
    """Its points. `angle` has the rest of 9, and `area` has 1."""
    has_triangle: bool = False
    """A shipped exercise worth 10, which only "poor" work and "no values" get wrong."""

    @property
    def marking(self):
        return self.credit, self.rim


@dataclass
class Editions:
    files: Material = field(default_factory=Material)
    handed: dict = field(default_factory=dict)
    """What each notebook was made from, by its bytes."""
    regrades: list = field(default_factory=list)
    """For each that stands, what was adopted and the notebooks that were out."""

    def hand_out(self, notebook):
        self.handed.setdefault(notebook, self.files)

    def adopt(self):
        self.regrades.append((self.files, set(self.handed)))

    def marked_by(self, notebook):
        adopted = (files for files, out in reversed(self.regrades) if notebook in out)
        return next(adopted, self.handed[notebook])

    def waits(self, notebook):
        return self.marked_by(notebook).marking != self.files.marking

    def points(self, work):
        credit, rim = self.marked_by(work.handout).marking
        earned = {"right": 10, "slip": 10 - rim * (1 - credit), "poor": rim, "another's": 9 - rim}
        square = earned.get(work.kind, 0)
        if not self.handed[work.handout].has_triangle:
            return square
        return (square + 10 * (work.kind in ("right", "slip", "another's"))) / 2
