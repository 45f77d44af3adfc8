import pytest

from fitgrade import stats


@pytest.mark.parametrize(
    ("chi2", "p"),
    [
        # Printed for 10 degrees of freedom: 11.781 at 0.3, 13.442 at 0.2, 18.307 at 0.05,
        # 21.161 at 0.02, and the ends 2.558 at 0.99 and 29.588 at 0.001.
        (18.307, 0.05),
        ((11.781 + 13.442) / 2, 0.25),
        ((18.307 + 21.161) / 2, 0.035),
        (1, 0.99),
        (50, 0.001),
    ],
)
def test_a_p_value_from_the_table_is_linear_between_its_columns(chi2, p):
    assert stats.chi2_tail_from_table(chi2, 10) == pytest.approx(p, rel=1e-3)


def test_the_table_has_no_row_for_zero_degrees_of_freedom():
    with pytest.raises(ValueError, match="degrees of freedom"):
        stats.chi2_tail_from_table(3, 0)
