from tests.term.conftest import engines_opened as engines_opened
