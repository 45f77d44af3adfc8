"""Limits on what is handed in, and why there is no notebook to grade, as catalogue strings."""

from generator.language import translatable

MAX_FILE_BYTES = 50 * 2**20
MAX_SUBMISSION_BYTES = 100 * 2**20
MAX_SUBMISSION_FILES = 1_000
MAX_ARCHIVE_ENTRIES = 100_000
MAX_INNER_ARCHIVE_BYTES = 2**30
MAX_ARCHIVE_DEPTH = 4
MAX_FOLDER_DEPTH = 30


class RefusedError(Exception):
    """A file is not read. The message is one of those below."""


NO_NOTEBOOK = translatable("No notebook was handed in. Hand in the .ipynb file.")
SEVERAL_NOTEBOOKS = translatable(
    "Several notebooks were handed in, and it is not clear which one is to be graded."
)
FILE_TOO_LARGE = translatable("A file is larger than 50 MB. Hand in the work without it.")
SUBMISSION_TOO_LARGE = translatable(
    "The submission holds more than 100 MB or 1,000 files. Hand in only what the notebook needs."
)
ARCHIVE_TOO_LARGE = translatable(
    "The zip file holds too many files or expands too far. Hand in only what the notebook needs."
)
TOO_DEEP = translatable(
    "Zip files or folders are nested too deeply. Hand in the notebook by itself."
)
ENCRYPTED = translatable("The zip file has a password. Hand it in without one.")
DAMAGED_ARCHIVE = translatable("The zip file is damaged or cut off. Hand it in again.")
OTHER_ARCHIVE = translatable(
    "This kind of archive cannot be opened. Hand in an ordinary zip file or the notebook itself."
)
NOT_READABLE = translatable("A file could not be read. Check its permissions.")
LINK = translatable("A link was handed in instead of a file. Hand in the file itself.")
UNSAFE_PATH = translatable(
    "A file's name is too long or leads out of its folder. Hand in the notebook by itself."
)
