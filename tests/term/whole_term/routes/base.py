"""A way in. It keeps students' files until staff fetch them, and tells the model."""

import os
import shutil
import zipfile

from tests.term.whole_term.model import DUE, TEAMS


def email(name):
    return f"{name}@school.invalid"


def number(name):
    """The student's in Canvas and in Moodle."""
    return 4711 + list(TEAMS).index(name)


class Route:
    def __init__(self, term, name):
        self.term, self.works = term, []
        self.folder = term.folder / name.replace(" ", "-")
        self.folder.mkdir()

    def hand_in(self, work):
        self.works.append(work)

    def offers(self, work):
        """Not that of a student who left, nor one on a notebook that a restored course lacks."""
        model = self.term.model
        is_known = any(work.handout in each for each in model.handouts.values())
        return is_known and work.sender in model.students

    def latest(self):
        return list(filter(self.offers, {each.sender: each for each in self.works}.values()))

    def take_in(self, work, **how):
        self.term.model.take_in(work, self.term.now, **how)

    def lms_date(self, name):
        return self.term.lms_dates.get(name, DUE) if self.term.model.settings.has_due else None

    def is_late_in_lms(self, work):
        return work.made > (self.lms_date(work.sender) or work.made)

    def grade_zip(self, works_by_name):
        path = self.folder / "submissions.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for name, work in works_by_name.items():
                archive.writestr(zipfile.ZipInfo(name, work.made.timetuple()[:6]), work.content)
        self.term.run("grade", "hw1", path)

    def grade_folder(self, name, works):
        shutil.rmtree(folder := self.folder / name, ignore_errors=True)
        for work in works:
            path = folder / self.term.model.ids[work.sender] / "hw1.ipynb"
            path.parent.mkdir(parents=True)
            path.write_bytes(work.content)
            os.utime(path, (work.made.timestamp(),) * 2)
            self.take_in(work, is_timed=False, place=str(path))
        if works:
            self.term.run("grade", "hw1", folder)
