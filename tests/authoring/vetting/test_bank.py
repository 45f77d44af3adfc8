import pytest

from generator.bank import Bank
from generator.language import LANGUAGES
from grader.authoring.vetting import exercises_to_vet, vet_one
from tests.support import invoke, make_course, write_exercise


@pytest.mark.parametrize("variants", [2, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("exercise", Bank().ids())
def test_shipped_exercise_is_fair(exercise, variants, warm_engine):
    report = vet_one(Bank(), exercise, warm_engine, variants, LANGUAGES)
    assert report.is_fair, str(report)


def test_outside_a_course_the_whole_bank_is_vetted(tmp_path):
    assert exercises_to_vet(tmp_path) == Bank().ids()


def test_the_command_vets_a_course_without_its_secret(tmp_path):
    make_course(tmp_path)
    (tmp_path / "secret.key").unlink()
    solution = '@answer\ndef g():\n    "Gravity."\n    return 9.81\n'
    write_exercise(tmp_path, "constant", solution, '# Constant\n{{ ask("g") }}')
    result = invoke(tmp_path, "vet", "--variants", 2)
    assert result.exit_code == 1
    assert "coin-counts: fair" in result.output
    assert "9.81 passes for g in 100% of variants" in result.output
    assert "1 of 2 must change: constant." in result.output
