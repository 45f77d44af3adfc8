"""Folders and zips that staff give to `fitgrade grade`."""

from tests.lms.classroom import WORKSHEETS, write_rows
from tests.term.whole_term.model import DUE, FULL
from tests.term.whole_term.routes.base import Route, email, number


class NewFolder(Route):
    """Each file comes in a folder of its own. Staff take the newest that they have not graded."""

    def fetch(self):
        offered = list(filter(self.offers, self.works))
        new = [each for each in offered if not self.term.model.has(each)]
        for work in new[-1:] or offered[:1]:
            self.grade_folder(f"{work.made:%B-%d-at-%H-%M}", [work])


class SameFolder(Route):
    """A student's new file overwrites their last."""

    def fetch(self):
        self.grade_folder("inbox", self.latest())


class Moodle(Route):
    def worksheet(self):
        """Bora's own date is an extension, and the others' are overrides."""
        model, times = self.term.model, {each.sender: each.made for each in self.latest()}
        dates = {name: at for name, at in self.term.lms_dates.items() if name in model.students}
        header = WORKSHEETS["en"][0].split(";")
        if dates.keys() - {"bora"}:
            header[5:5] = ["Allow submissions from", "Due date", "Cut-off date"]
        rows = [header]
        for name in model.students:
            status = "Submitted for grading" if name in times else "No submission"
            if name == "bora" and name in dates:
                status += f" - Extension granted until: {_moodle_time(dates.pop(name))} -  - "
            cells = {
                "Identifier": f"Participant {number(name)}",
                "Full name": f"{name.title()} Invented",
                "ID number": model.ids[name],
                "Email address": email(name),
                "Status": status,
                "Due date": _moodle_time(dates.get(name, DUE)),
                "Maximum Grade": f"{FULL}.00",
                "Grade can be changed": "Yes",
                "Last modified (submission)": _moodle_time(times[name]) if name in times else "-",
                "Last modified (grade)": "-",
            }
            rows.append([cells.get(title, "") for title in header])
        return write_rows(self.folder / "worksheet.csv", rows)

    def fetch(self):
        self.term.run("roster", self.worksheet(), "--assignment", "hw1")
        self.term.model.learn_dates(self.term.lms_dates)
        files = {}
        for work in self.latest():
            whose = f"{work.sender.title()} Invented_{number(work.sender)}"
            files[f"{whose}_assignsubmission_file/hw1.ipynb"] = work
            self.take_in(work, place="Moodle")
        if files:
            self.grade_zip(files)


def _moodle_time(moment):
    return f"{moment:%A}, {moment.day} {moment:%B %Y}, {moment.hour % 12 or 12}:{moment:%M %p}"


class CanvasZip(Route):
    def fetch(self):
        files = {}
        for work in self.latest():
            is_late, upload = self.is_late_in_lms(work), 90210 + self.works.index(work)
            whose = f"invented{work.sender}{'_LATE' * is_late}_{number(work.sender)}"
            files[f"{whose}_{upload}_hw1.ipynb"] = work
            self.take_in(work, is_timed=False, place="Canvas", is_marked_late=is_late)
        if files:
            self.grade_zip(files)
