"""The marks, notices and flags of a whole paper, from the judgements on its exercises."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from generator.kinds.base import UNEXPLAINED
from generator.language import translatable, translate
from generator.nodes import Answer, Check, Measured
from grader.marking import diagnostics
from grader.marking.capture import Capture
from grader.marking.choices import choice_fields
from grader.marking.evidence import Mend
from grader.marking.faults import require_no_costly_fault
from grader.marking.holds import with_holds
from grader.marking.judging import Judged, judge_task
from grader.marking.model import READINGS, Assessment, Flag, Mark, Notice, Slip
from grader.marking.own_readings import on_own_readings
from grader.marking.paper import Paper
from grader.marking.slips.hints import HINTS

_SAME_SLIP = translatable("The same slip as in `%(name)s` spoils this answer.")


def assess(paper: Paper, capture: Capture, language: str = "en") -> Assessment:
    """By the evidence that there is. A student's work is marked through an `Inquiry`."""
    paper = on_own_readings(paper, capture, language)
    judged = [judge_task(paper, task, capture, language) for task in paper.tasks]
    return assessment_of(paper, capture, judged, language)


def assessment_of(
    paper: Paper, capture: Capture, judged: Sequence[Judged], language: str
) -> Assessment:
    foreign = [each.task for each in judged if not each.has_own_data]
    marks = tuple(
        mark
        for each in judged
        for mark in _named_once(_marks(paper, capture, each, language), language)
    )
    require_no_costly_fault(paper, capture, marks)
    notices = tuple(diagnostics.notices(paper, capture, language))
    flags = (
        *diagnostics.flags(paper, capture),
        *dict.fromkeys(diagnostics.misplaced(paper, capture, marks)),
    )
    if typed := [f"{each.task.exercise.id}.{name}" for each in judged for name in each.typed]:
        flags = (*flags, typed_flag(typed))
    flags = (*flags, *_refusal_flags(paper))
    faults = (search.fault for search in capture.evidence.searches.values() if search.fault)
    flags = (*flags, *(Flag("not_searched", "".join(filter(str.isprintable, e))) for e in faults))
    if foreign:
        text = translate(
            "The data in this notebook are not the data that you were given. Your answers were "
            "compared with your own data, and nothing was carried from one answer to the next.",
            language,
        )
        notices = (Notice("warning", text), *notices)
        names = ", ".join(task.exercise.id for task in foreign)
        flags = (Flag("other_data", f"the data cell holds other data for {names}"), *flags)
    if lacking := paper.lacking:
        text = translate(
            "We found none of the cells of %(names)s. If your work is in several notebooks, hand "
            "them in together, in one zip.",
            language,
            names=", ".join(f"`{name}`" for name in lacking),
        )
        notices = (Notice("warning", text), *notices)
        flags = (Flag("lacks_part", f"it has no cell of {', '.join(lacking)}"), *flags)
    if paper.changed_helpers:
        text = translate(
            "Your notebook was run with %(names)s as it was handed out, without your changes. "
            "Keep your own code in the notebook, or in a file of another name.",
            language,
            names=", ".join(f"`{name}`" for name in paper.changed_helpers),
        )
        notices = (Notice("warning", text), *notices)
    if capture.environment:
        text = translate(
            "Your notebook was run in the course's environment `%(name)s`.",
            language,
            name=capture.environment,
        )
        notices = (*notices, Notice("info", text))
    awaits_search = any(each.awaits_search for each in judged)
    return with_holds(
        Assessment(marks, notices, flags, awaits_search=awaits_search), paper, capture
    )


def _refusal_flags(paper: Paper) -> Iterator[Flag]:
    """Odd readings may be honest ones, so staff are told."""
    for exercise, refused in paper.refused.items():
        for name in (name for name, each in refused.items() if each.verdict == "wrong"):
            yield Flag("implausible_readings", f"{exercise}.{name} did not meet its conditions")


def typed_flag(keys: Sequence[str]) -> Flag:
    return Flag("typed_answers", f"typed in, and the same on other data: {', '.join(keys)}")


def _marks(paper: Paper, capture: Capture, judged: Judged, language: str) -> Iterator[Mark]:
    exercise, kinds = judged.task.exercise, judged.kinds
    reading, judgements = judged.reading, judged.judgements
    for answer in exercise.asked:
        kind, judgement = kinds[answer], judgements[answer.name]
        given = None if judgement.verdict == "missing" else reading[answer.name]
        if not given:
            judgement = replace(
                judgement, diagnosis=_why_missing(paper, capture, judged, answer, language)
            )
        inputs = {answer.name, *exercise.upstream[answer.name]}
        is_known = inputs.isdisjoint(paper.refused.get(exercise.id, ())) or answer.manual
        most = exercise.points(answer)
        credit = judgement.credit if most else 0
        yield Mark(
            exercise=exercise.id,
            name=answer.name,
            verdict=judgement.verdict,
            points=None if credit is None else round(most * credit, 6),
            max_points=most,
            submitted=kind.shown(given.plain) if given else None,
            expected=kind.shown(kind.plain(judged.truth[answer.name])) if is_known else None,
            mistake=judgement.mistake,
            diagnosis=judgement.diagnosis,
            meaning="" if isinstance(answer, Check) else exercise.text(answer, language),
            kind=READINGS if isinstance(answer, Measured) else kind.name,
            **choice_fields(judged.task, kind, given, judgement),
            cell=given.cell if given else None,
            is_guessable=kind.is_guessable,
            slip=_slip(mend, language) if (mend := judged.mends.get(answer.name)) else None,
        )


def _why_missing(
    paper: Paper, capture: Capture, judged: Judged, answer: Answer, language: str
) -> str:
    if isinstance(answer, Check) and answer.at and answer.tested:
        names = ", ".join(f"`{name}`" for name in answer.tested)
        return translate(
            "This tests your %(names)s. We found no answer to test.", language, names=names
        )
    if answer.at:
        return translate("We found no answer to this.", language)
    unset = [name for name in answer.variables if name not in capture.setting]
    name = next(iter(unset), answer.variables[0])
    why = diagnostics.why_missing(paper, capture, judged.task.exercise.id, name, language)
    if isinstance(answer, Check):
        return translate("This tests your `%(name)s`.", language, name=name) + f" {why}"
    if isinstance(answer, Measured):
        advice = translate(
            "Type your own readings into `%(name)s`. If you read them from a file, hand that in "
            "too, in one zip with the notebook.",
            language,
            name=name,
        )
        return f"{why} {advice}"
    return why


def _slip(mend: Mend, language: str) -> Slip:
    hint = translate(HINTS[mend.kind], language)
    return Slip(mend.cell, mend.line, mend.code, mend.kind, hint, mend.mended)


def _named_once(marks: Iterable[Mark], language: str) -> Iterator[Mark]:
    """Where one slip spoils several answers, the later ones point to the first."""
    firsts: dict[object, Mark] = {}
    for mark in marks:
        # An author's words on a mistake are kept until they have been said.
        cause = mark.diagnosis if mark.mistake else mark.slip
        first = firsts.get(cause) if cause else None
        firsts = {cause: mark, mark.slip: mark} | firsts
        if first:
            yield replace(mark, diagnosis=translate(_SAME_SLIP, language, name=first.name))
        elif mark.slip and mark.diagnosis == translate(UNEXPLAINED, language):
            yield replace(mark, diagnosis="")
        else:
            yield mark
