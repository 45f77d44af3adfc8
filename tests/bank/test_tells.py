"""No choice can be told from its wording, from what is usually right, or from a diagnosis."""

import re
from collections import Counter, defaultdict
from functools import cache

import pytest

from generator.bank import Bank
from grader.authoring.vetting.cases import draw_case
from tests.support import handout

DRAWS = 120
OPTION = re.compile(r"^- \*\*([A-Z])\*\*: (.+)$", re.MULTILINE)
EXERCISES = [Bank().load(each) for each in Bank().ids()]


def those_with(is_wanted):
    found = [each for each in EXERCISES if any(map(is_wanted, each.answers))]
    return pytest.mark.parametrize("exercise", found, ids=lambda each: each.id)


def is_decision(answer):
    return bool(answer.choices) or answer.function.__annotations__["return"] is bool


def is_open(answer):
    """With two options, the verdict alone tells which is right."""
    return len(answer.choices) > 2


@cache
def cases(exercise):
    return [draw_case(exercise, str(seed)) for seed in range(DRAWS)]


@cache
def wordings(case, language="en"):
    """What each letter stands for, where the statement lists lettered options."""
    if not OPTION.search(case.exercise.statement(language).body.replace("{{ letter }}", "A")):
        return {}
    cells = handout([case.task], language)
    return dict(OPTION.findall("\n".join("".join(cell["source"]) for cell in cells)))


def wrong_guesses(exercise):
    """Each wrong option in each draw, with its diagnosis when all else is right."""
    for case in cases(exercise):
        for answer in filter(is_open, exercise.answers):
            for guess in set(answer.choices) - {case.right[answer.name]}:
                judged = case.judge({**case.right, answer.name: guess})
                yield case, answer, guess, judged[answer.name].diagnosis


def commonest_share(values):
    return max(Counter(values).values()) / len(values)


@those_with(is_decision)
def test_no_option_or_position_is_usually_right(exercise):
    for answer in filter(is_decision, exercise.answers):
        by_chance = 1 / (len(answer.choices) or 2)
        right = [case.right[answer.name] for case in cases(exercise)]
        assert commonest_share(right) <= by_chance + 0.3, answer.name


@pytest.mark.parametrize("language", ["en", "tr"])
def test_the_right_option_does_not_stand_out_by_its_length(language):
    lettered = [
        (case, answer, options)
        for exercise in EXERCISES
        for answer in filter(is_open, exercise.answers)
        for case in cases(exercise)[:8]
        if (options := wordings(case, language)).keys() == set(answer.choices)
    ]
    assert lettered
    for case, answer, options in lettered:
        lengths = sorted(map(len, options.values()))
        assert lengths[0] < len(options[case.right[answer.name]]) < lengths[-1], answer.name
        assert lengths[-1] <= 1.25 * lengths[0], answer.name


@those_with(is_open)
def test_no_diagnosis_gives_a_choice_away(exercise):
    """Neither the choice that it is about, nor another in the exercise."""
    right_after = defaultdict(list)
    for case, answer, guess, diagnosis in wrong_guesses(exercise):
        named = {each for each in answer.choices if len(each) > 1 and each in diagnosis.lower()}
        assert named - {guess} != {case.right[answer.name]}, diagnosis
        if wordings(case):
            continue  # the diagnosis tells only which wording was chosen, which the student sees
        for other in filter(is_open, exercise.answers):
            right_after[answer.name, guess, diagnosis, other.name].append(case.right[other.name])
    for seen, right in right_after.items():
        assert len(right) < 15 or commonest_share(right) < 0.8, seen
