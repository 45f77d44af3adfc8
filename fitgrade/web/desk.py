"""The marking desk's pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, abort, current_app, flash, request, session
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fitgrade.web.access import STAFF, allow, signed_in
from fitgrade.web.anonymity import Mask
from fitgrade.web.marking import Claims, OvertakenError, Piece, Place, piece_at, save_mark
from fitgrade.web.progress import places_of, works
from fitgrade.web.rendering import go, render
from fitgrade.web.rubric import Remark, Rubric, joined
from fitgrade.web.site import current_site
from fitgrade.web.staff_forms import assignment_named, deciding_on, typed, typed_number
from generator.errors import UserError
from grader.feedback.values import VERDICTS, value_text

blueprint = Blueprint("desk", __name__, url_prefix="/staff/<name>/marking")


@dataclass(frozen=True)
class Draft:
    """What the form holds."""

    chosen: Sequence[Remark]
    points: str
    comment: str


@blueprint.get("/")
@allow(*STAFF)
def questions(name: str) -> str:
    assignment = assignment_named(name)
    waiting = Counter(key for line in works(assignment) for key in line.unmarked)
    return render("desk_questions.html", assignment=assignment, waiting=waiting, blind=_is_blind())


@blueprint.post("/")
@allow(*STAFF)
def hide_names(name: str) -> ResponseReturnValue:
    session["blind"] = bool(typed("blind"))
    if typed("answer") and typed("ref"):
        return go(".piece", name=name, answer=typed("answer"), ref=typed("ref"))
    return go(".questions", name=name)


@blueprint.get("/<answer>/")
@allow(*STAFF)
def next_piece(name: str, answer: str) -> ResponseReturnValue:
    places, after = _places(name, answer), request.args.get("after", "")
    if found := _claims().take_next(signed_in(), places, after):
        return go(".piece", name=name, answer=answer, ref=found.ref)
    if places and not after:
        return go(".piece", name=name, answer=answer, ref=places[0].ref)
    if not places:
        flash("Nobody has handed this in yet.", "info")
    elif all(each.is_marked for each in places):
        flash(f"Every answer to {answer} is marked.", "success")
    else:
        flash(f"Others are marking the rest of {answer}.", "info")
    return go(".questions", name=name)


@blueprint.get("/<answer>/<ref>")
@allow(*STAFF)
def piece(name: str, answer: str, ref: str) -> str:
    places = _places(name, answer)
    return _desk(places, _find(name, places, ref))


@blueprint.post("/<answer>/<ref>")
@allow(*STAFF)
def save(name: str, answer: str, ref: str) -> ResponseReturnValue:
    places = _places(name, answer)
    piece = _find(name, places, ref)
    rubric, ticked = _rubric(piece), request.form.getlist("remark")
    chosen = [each for each in rubric.remarks() if str(each.id) in ticked]
    draft = Draft(chosen, typed("points"), typed("comment"))
    if typed("do") == "add" or typed("retire"):
        return _edit_rubric(places, piece, draft)
    try:
        points, comment = (None, None) if typed("do") == "withdraw" else _verdict(piece, draft)
        with deciding_on(piece.assignment) as decisions:
            save_mark(decisions, piece, typed("seen"), points, comment)
    except UserError as error:
        return _desk(places, piece, draft, str(error), typed("seen")), 400
    except OvertakenError:
        places = _places(name, answer)
        return _desk(places, _find(name, places, ref), draft, is_overtaken=True), 409
    if piece.is_marked:
        flash("Saved.", "success")
        return go(".piece", name=name, answer=answer, ref=ref)
    return go(".next_piece", name=name, answer=answer, after=ref)


def _verdict(piece: Piece, draft: Draft) -> tuple[float, str]:
    points = typed_number("points")
    if points is None and not draft.chosen:
        raise UserError("Give the points, or tick a remark.")
    if points is None:
        points = _rubric(piece).points_with(draft.chosen)
    stored = _stored_draft(piece)
    # With names hidden the form holds a masked comment, which must not replace the real one.
    own = _rubric(piece).split(piece.mark.comment)[1]
    return points, joined(draft.chosen, own if draft.comment == stored.comment else draft.comment)


def _edit_rubric(places: Sequence[Place], piece: Piece, draft: Draft) -> ResponseReturnValue:
    rubric, problem = _rubric(piece), ""
    try:
        if retired := request.form.get("retire", type=int):
            rubric.retire(min(retired, 2**62))
            chosen = [each for each in draft.chosen if each.id != retired]
        else:
            chosen = [*draft.chosen, rubric.add(typed("text"), typed_number("deduction") or 0)]
        if chosen != draft.chosen:
            draft = Draft(chosen, f"{rubric.points_with(chosen):g}", draft.comment)
    except UserError as error:
        problem = str(error)
    return _desk(places, piece, draft, problem, typed("seen")), 400 if problem else 200


def _desk(
    places: Sequence[Place],
    piece: Piece,
    draft: Draft | None = None,
    problem: str = "",
    seen: str = "",
    is_overtaken: bool = False,
) -> str:
    assignment, mark, person = piece.assignment, piece.mark, signed_in()
    mask, position = _mask(piece), [each.ref for each in places].index(piece.ref)
    _claims().open(person, places[position])
    cells = assignment.course.gradebook.results.cells_html(piece.attempt.submission.id)
    text = mark.submitted if isinstance(mark.submitted, str) else value_text(mark.submitted)
    text, cells = mask.work(text, cells) if mask else (text, cells)
    exercise = next(
        each
        for each in assignment.editions.exercises(piece.attempt.edition)
        if each.id == mark.exercise
    )
    return render(
        "desk.html",
        assignment=assignment,
        piece=piece,
        title=exercise.statement("en").title,
        meaning=exercise.text(exercise.parts[mark.name], "en"),
        text=text,
        stored_comment=mask.text(mark.comment) if mask else mark.comment,
        expected=value_text(mark.expected),
        verdict=VERDICTS[mark.verdict],
        cells=list(map(Markup, cells)),
        blind=mask is not None,
        position=position + 1,
        places=places,
        earlier=places[position - 1],
        later=places[(position + 1) % len(places)],
        others=_claims().others_on(person, places[position]),
        remarks=_rubric(piece).remarks(),
        draft=draft or _stored_draft(piece),
        seen=seen or piece.version,
        problem=problem,
        is_overtaken=is_overtaken,
    )


def _stored_draft(piece: Piece) -> Draft:
    chosen, rest = _rubric(piece).split(piece.mark.comment)
    points, mask = piece.mark.points, _mask(piece)
    comment = mask.text(rest) if mask else rest
    return Draft(chosen, "" if points is None else f"{points:g}", comment.strip())


def _mask(piece: Piece) -> Mask | None:
    if not _is_blind():
        return None
    course = piece.assignment.course
    roster = course.students_by_key
    team = course.gradebook.handouts.team(piece.assignment.name, piece.student.key)
    return Mask(roster[key] for key in team if key in roster)


def _places(name: str, answer: str) -> list[Place]:
    assignment = assignment_named(name)
    if answer not in (f"{e.id}.{asked.name}" for e in assignment.exercises for asked in e.asked):
        abort(404)
    return places_of(assignment, answer)


def _find(name: str, places: Sequence[Place], ref: str) -> Piece:
    place = next((each for each in places if each.ref == ref), None)
    if found := place and piece_at(assignment_named(name), place):
        return found
    raise UserError(
        "This work no longer counts: a newer attempt has come in, or the total was set by hand. "
        "Nothing was saved. Open the question again from Marking."
    )


def _rubric(piece: Piece) -> Rubric:
    return Rubric(current_site().database, piece.mark.key, piece.mark.max_points)


def _claims() -> Claims:
    claims: Claims = current_app.extensions["claims"]
    return claims


def _is_blind() -> bool:
    return bool(session.get("blind"))
