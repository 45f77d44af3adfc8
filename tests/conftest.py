import pytest

from generator.bank import SHIPPED


@pytest.fixture(scope="session")
def warm_engine():
    """One confined engine for every test that only needs notebooks run."""
    from grader.execution import open_engine

    preload = [
        "numpy",
        "pandas",
        "scipy.stats",
        "scipy.optimize",
        "lmfit",
        "matplotlib.pyplot",
        "statsmodels.api",
    ]
    with open_engine(hidden=[SHIPPED / "solutions"], preload=preload) as engine:
        yield engine
