"""Who is in the course."""

from grader.roster.files import load_roster, save_roster
from grader.roster.model import Student, id_key
from grader.roster.search import find_student

__all__ = ["Student", "find_student", "id_key", "load_roster", "save_roster"]
