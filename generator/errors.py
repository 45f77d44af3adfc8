"""The errors that are shown to a person, as one message with no traceback."""


class UserError(Exception):
    """Something the user can mend. The message names the file, the cause and the next step."""


class AuthorError(UserError):
    """A fault in an exercise's solution or statement. It is never charged to a student."""
