"""The course's one SQLite file. It holds facts; grades follow from them and today's policy."""

from collections import defaultdict
from pathlib import Path

from grader.course.gradebook.database import Database
from grader.course.gradebook.editions import StoredEditions
from grader.course.gradebook.handouts import Handouts
from grader.course.gradebook.journal import EVERYONE, Journal
from grader.course.gradebook.replaced import Replaced
from grader.course.gradebook.results import Results
from grader.course.gradebook.submissions import Submissions


class Gradebook:
    """The file is made when first used."""

    def __init__(self, file: Path | Database) -> None:
        self.database = file if isinstance(file, Database) else Database(file)
        self.transaction = self.database.transaction
        self.handouts = Handouts(self.database)
        self.editions = StoredEditions(self.database)
        self.submissions = Submissions(self.database)
        self.results = Results(self.database)
        self.replaced = Replaced(self.database)
        self.journal = Journal(self.database)

    def versions(self, assignment: str) -> defaultdict[str, int]:
        """By student, a number that changes with any record that their grade rests on.

        Those of anyone who shared their data are among them. It holds within one process.
        """
        results, rows = self.results.fingerprints(assignment), self.database.execute
        records: defaultdict[str, list[object]] = defaultdict(list)
        owners, members = defaultdict(list), defaultdict(list)
        sql = "SELECT student, max(id) FROM journal WHERE assignment = ? GROUP BY student"
        for key, last in rows(sql, assignment):
            records[key].append(last)
        sql = "SELECT student, id FROM submissions WHERE assignment = ? ORDER BY id"
        for key, submission in rows(sql, assignment):
            records[key].append((submission, results.get(submission)))
        sql = "SELECT student, owner FROM handouts WHERE assignment = ? ORDER BY id"
        for key, owner in rows(sql, assignment):
            records[key].append(owner)
            owners[key].append(owner)
            members[owner].append(key)
        versions: defaultdict[str, int] = defaultdict(int)
        for key in list(records):
            concerned = (EVERYONE, key, *(each for owner in owners[key] for each in members[owner]))
            versions[key] = hash(tuple(tuple(records[each]) for each in concerned))
        return versions
