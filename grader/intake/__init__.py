"""Finding submissions in folders, zips and files, and whose they are."""

from grader.intake.batch import collect, from_upload
from grader.intake.model import Arrival

__all__ = ["Arrival", "collect", "from_upload"]
