"""An otter master notebook's cells as students get them, with a `grader` of our own."""

import re
from dataclasses import dataclass, field

from generator.errors import UserError
from grader.authoring.importing import otter_lines
from grader.authoring.importing.code import literal, long_literal
from grader.authoring.importing.model import HandMarked, Master, MasterCell
from grader.authoring.importing.otter_blocks import OtterQuestion, Outline
from grader.authoring.importing.otter_cases import OtterCase, peer_tests, read_case
from grader.authoring.importing.otter_config import OtterConfig
from grader.authoring.importing.solution import helper_code, template
from grader.authoring.importing.sources import (
    SourceCell,
    cell_name,
    points_of,
    refuse_stray_marker,
    with_pictures_as_files,
)

_RESPONSE = "_Type your answer here, replacing this text._"
_KEYS = {"name", "manual", "points", "check_cell", "export", "all_or_nothing"}
_IMPORTS_OTTER = re.compile(r"^\s*(import|from) otter\b", re.MULTILINE)


def add_outline(master: Master, outline: Outline, config: OtterConfig) -> None:
    reader = _Reader(master, config)
    for item in outline.items:
        if isinstance(item, OtterQuestion):
            reader.add_question(item)
        else:
            master.pieces.append(reader.piece(item, "", f"cell-{item.number}"))
    if reader.public:
        first = next(at for at, each in enumerate(master.pieces) if each.is_code)
        master.pieces.insert(first, reader.grader_cell())
    marked = (each.hand_marked for each in master.pieces if each.hand_marked)
    if unpriced := [each.name for each in marked if not each.points]:
        master.notes.append(f"Marked by hand, and worth no points: {', '.join(unpriced)}.")
    if outline.ignored:
        numbers = ", ".join(map(str, outline.ignored))
        master.notes.append(f"Left out, as by otter: the cells marked Ignore ({numbers}).")


@dataclass
class _Reader:
    master: Master
    config: OtterConfig
    public: dict[str, list[OtterCase]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    questions: set[str] = field(default_factory=set)
    comments: list[str] = field(default_factory=list)
    """Otter's marks for its PDF, due at the top of the next cell. They are invisible, and are
    kept so that the cell reads as on a notebook that otter handed out."""

    def piece(self, cell: SourceCell, block: str, name: str) -> MasterCell:
        """A cell that students get. If they are to fill it in, it is called ``name``."""
        place, notes = f"{self.master.path}, cell {cell.number}", self.master.notes
        whole = otter_lines.without_ignored(cell.text, place)
        if whole != (whole := otter_lines.without_plugins(whole)):
            notes.append(f"Cell {cell.number}: its call of a plugin is left out.")
        piece = MasterCell(cell.kind == "code", whole)
        is_marked = piece.is_code and otter_lines.has_solution(whole)
        if is_marked and block != "solution" and not self.config.strips_all_cells:
            notes.append(f"Cell {cell.number} is in no solution block. Its solution was taken out.")
        if piece.is_code and (is_marked or block == "solution" or self.config.strips_all_cells):
            piece.text = otter_lines.for_students(whole, place)
        if is_marked or block == "prompt" or (block == "solution" and piece.is_code):
            piece.name = cell_name(name, self.names)
            piece.worked = otter_lines.as_solved(whole) if piece.text != whole else None
        refuse_stray_marker(piece.text, place)
        if variable := self.config.seed_variable_to_hide:
            piece.text = otter_lines.with_seed(piece.text, variable, self.config.student_seed)
        if "otter_ignore" in cell.tags:
            notes.append(f"Cell {cell.number} is run when grading, although otter would skip it.")
        if cell.kind == "raw" and piece.text.strip():
            notes.append(f"Cell {cell.number} was a raw cell, and is now a text cell.")
        piece.text = with_pictures_as_files(piece.text, cell, self.master)
        if cell.kind == "markdown":
            piece.text = "\n\n".join([*self.comments, piece.text])
        self.comments = []
        return piece

    def add_question(self, question: OtterQuestion) -> None:
        name, notes = question.name, self.master.notes
        if name in self.questions:
            raise UserError(f"{question.place}: there is a question {name} already. Rename one.")
        self.questions.add(name)
        if unknown := sorted(question.settings.keys() - _KEYS):
            notes.append(f"{name}: unknown settings: {', '.join(unknown)}.")
        is_exported = question.is_manual or question.settings.get("export")
        self.comments += ["<!-- BEGIN QUESTION -->"] if is_exported else []
        pieces, wording, written = self._shown(question)
        self.comments = ["<!-- END QUESTION -->"] if is_exported else self.comments
        tests = self._test_cell(question)
        points = sum(test.points for test in tests.tests) if tests else 0
        if question.is_manual:
            points = self._hand_marked(question, pieces, wording, written)
            if tests and any(test.points for test in tests.tests):
                notes.append(f"{name} has tests and is marked by hand. Both count.")
        elif not tests:
            notes.append(f"{name} has no tests and is not marked by hand, so it has no points.")
        if written and not question.is_manual:
            notes.append(f"{name}: the text of its solution is left out.")
        if self.config.shows_points and wording:
            shown = points if tests or question.is_manual else question.settings.get("points", 1)
            wording.text += f"\n\n_Points:_ {round(shown, 5):g}" if _is_number(shown) else ""
        self.master.pieces += [*pieces, *filter(None, [tests])]

    def grader_cell(self) -> MasterCell:
        rows = []
        for name, cases in self.public.items():
            rows.append(f"    {literal(name)}: [")
            for case in cases:
                code = long_literal(case.code) if "\n" in case.code else literal(case.code)
                messages = f"{literal(case.success_message)}, {literal(case.failure_message)}"
                rows.append(f"        ({code}, {messages}),")
            rows.append("    ],")
        tests = "\n".join(["grader = _Grader({", *rows, "})"])
        parts = [helper_code(tests), template("grader"), tests]
        if any(_IMPORTS_OTTER.search(each.text) for each in self.master.pieces if each.is_code):
            parts.append(template("otter_module"))
        opening = "# Run this cell first. It holds the public tests, which grader.check runs.\n"
        text = opening + "\n\n\n".join(filter(None, parts))
        return MasterCell(True, text, cell_name("public-tests", self.names), is_locked=True)

    def _shown(
        self, question: OtterQuestion
    ) -> tuple[list[MasterCell], MasterCell | None, list[str]]:
        """The cells that students get, the last that words the question, and the written answer."""
        pieces: list[MasterCell] = []
        wording, written, name = None, [], f"{question.name}-answer"
        solution = question.block("solution")
        has_text = any(cell.kind == "markdown" for cell in solution)
        for block, cell in (each for each in question.cells if each[0] != "tests"):
            is_first = block == "solution" and cell is solution[0]
            if is_first and has_text and question.is_manual and not question.block("prompt"):
                pieces.append(MasterCell(False, _RESPONSE, cell_name(name, self.names)))
            is_included = "otter_include" in cell.tags
            if block == "solution" and cell.kind != "code" and not is_included:
                written.append(cell.text)
                self.comments = []
                if cell.attachments:
                    self.master.notes.append(
                        f"{question.name}: its solution's picture is left out."
                    )
                continue
            pieces.append(self.piece(cell, block, name))
            wording = pieces[-1] if block == "question" and cell.kind == "markdown" else wording
        is_blanked = any(piece.worked is not None for piece in pieces)
        if solution and not (written or is_blanked):
            self.master.notes.append(
                f"{question.name}: no line is marked as a solution, so students get the whole of "
                "its solution block, as under otter."
            )
        return pieces, wording, written

    def _test_cell(self, question: OtterQuestion) -> MasterCell | None:
        cells = question.block("tests")
        cases = [read_case(c, self.master, is_ok_format=self.config.is_ok_format) for c in cells]
        if not cases:
            return None
        public = self.public[question.name] = [case for case in cases if not case.is_hidden]
        is_shown = (public or question.block("prompt")) and question.settings.get("check_cell", 1)
        text = f"grader.check({literal(question.name)})"
        text = text if is_shown else "# This question is tested when it is graded."
        name = cell_name(question.name, self.names)
        return MasterCell(True, text, name, is_locked=True, tests=peer_tests(question, cases))

    def _hand_marked(
        self,
        question: OtterQuestion,
        pieces: list[MasterCell],
        wording: MasterCell | None,
        written: list[str],
    ) -> float:
        """Attach the answer to its cell, and return its points."""
        points = question.settings.get("points")
        answers = [piece for piece in pieces if piece.name]
        code = [f"```python\n{each.worked.rstrip()}\n```" for each in answers if each.worked]
        if len(answers) == 1:
            cell = answers[0]
            if written and not cell.is_code:
                cell.worked = "\n\n".join(written)
        else:  # any of its cells may hold the answer, so it always waits for a marker
            cell = wording or MasterCell(False, "This question is marked by hand.")
            pieces += [] if wording else [cell]
            cell.name, cell.is_locked = cell_name(f"{question.name}-task", self.names), True
        worth = points_of(points, question.place) if _is_number(points) else 0
        cell.hand_marked = HandMarked(question.name, worth, "\n\n".join([*code, *written]))
        return worth


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
