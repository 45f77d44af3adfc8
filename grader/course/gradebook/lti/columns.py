"""The columns of an LMS's gradebook that take an assignment's scores, by their addresses."""

from dataclasses import dataclass

from grader.course.gradebook.database import Database
from grader.course.gradebook.lti.contexts import Context

_AT = "context = ? AND url = ?"


@dataclass(frozen=True)
class LmsColumns:
    database: Database

    def assignments(self) -> list[str]:
        """Those that have a column, by name."""
        sql = "SELECT DISTINCT assignment FROM lti_columns ORDER BY 1"
        return [name for (name,) in self.database.execute(sql)]

    def is_for(self, context: Context, url: str, assignment: str) -> bool:
        """Whether the LMS's list or an instructor has said that this is the assignment's column."""
        sql = f"SELECT 1 FROM lti_columns WHERE {_AT} AND assignment = ?"
        return self.database.one(sql, context.id, url, assignment) is not None

    def assign(self, context: Context, url: str, assignment: str) -> None:
        self.database.execute(
            "INSERT INTO lti_columns VALUES (NULL, ?, ?, ?, NULL) ON CONFLICT (context, url) "
            "DO UPDATE SET assignment = excluded.assignment",
            *(context.id, url, assignment),
        )

    def resources(self, context: Context) -> dict[str, str]:
        """The resourceId that each had when it was last listed."""
        sql = "SELECT url, resource FROM lti_columns WHERE context = ? AND resource IS NOT NULL"
        return dict(self.database.execute(sql, context.id).fetchall())

    def set_resource(self, context: Context, url: str, resource: str) -> None:
        sql = f"UPDATE lti_columns SET resource = ? WHERE {_AT}"
        self.database.execute(sql, resource, context.id, url)

    def remove(self, context: Context, url: str) -> None:
        self.database.execute(f"DELETE FROM lti_columns WHERE {_AT}", context.id, url)
