"""The names that Canvas, Moodle, Blackboard and Brightspace give to what they collect."""

import re
from dataclasses import replace
from datetime import datetime

from grader.formats.spreadsheets import fold, parse_time
from grader.intake.names import Claim, Directory

_MOODLE = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_[a-z]+(?:_(.*)|\.zip)?")
_BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)?")
_BRIGHTSPACE = re.compile(r"(\d+)-\d+ - (.+?) - ((?:(?! - ).)*\b20\d\d\b.*?)(?: - (.+))?")
# Numbers in the name itself, as in sam_2_LATE_4711_90210_hw1.ipynb, are passed over.
_CANVAS = re.compile(
    r"(.*?)(_LATE|_late)?((?:_\d{1,18}){2,}|_\d{1,18}(?=_(?:text|link)\.html$))"
    r"_(?!(?:\d+_)*LATE_\d+_\d+_)(.+)"
)
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?anon_(\w{5})_(\d{1,18})_(.+)")
_CANVAS_ENTRIES = ("text.html", "link.html")


def read_lms_name(name: str, directory: Directory) -> Claim | None:
    """The claim of a name that an LMS made, or ``None`` if no LMS did."""
    if found := _MOODLE.fullmatch(name):
        return _moodle(found, directory)
    if found := _BLACKBOARD.fullmatch(name):
        return _blackboard(found, directory)
    if found := _BRIGHTSPACE.fullmatch(name):
        return _brightspace(found, directory)
    if found := _CANVAS_ANONYMOUS.fullmatch(name):
        return Claim(
            problem="Canvas left out the name. Download again once grading is not anonymous.",
            account=f"canvas {found[2]}",
            filename=found[4],
            late=bool(found[1]),
            serial=int(found[3]),
        )
    if found := _CANVAS.fullmatch(name):
        return _canvas(found, directory)
    return None


def _moodle(found: re.Match[str], directory: Directory) -> Claim:
    name, number, filename = found.groups()
    advice = (
        "Import the assignment's grading worksheet: "
        f"fitgrade roster FILE --assignment {directory.assignment}"
    )
    numbered = directory.having("moodle", number or "")
    namesakes = directory.having("name", fold(name))
    # A team's number is not a participant's, though it may equal one.
    if team := directory.having("team", fold(name)):
        claim = directory.claim(team, team=True)
    elif numbered and namesakes and not numbered & namesakes:
        claim = Claim(problem=f"The name and the number are of different students. {advice}")
    elif numbered:
        claim = directory.claim(numbered)
    else:
        claim = _by_name(directory.read(name), f"moodle:{directory.assignment}", directory, advice)
    return replace(claim, account=f"moodle {number or name}", filename=filename or None)


def _blackboard(found: re.Match[str], directory: Directory) -> Claim:
    parts = found[1].split("_")
    # Both the title and the username may hold underscores.
    endings = (directory.login("_".join(parts[start:])) for start in range(1, len(parts)))
    students = next(filter(None, endings), None)
    claim = directory.claim(students) if students else _unknown("Import Blackboard's gradebook.")
    try:
        time = datetime.strptime(found[2], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        time = None
    return replace(claim, account=f"blackboard {found[1]}", filename=found[3], submitted_at=time)


def _brightspace(found: re.Match[str], directory: Directory) -> Claim:
    user, name, when, filename = found.groups()
    claim = _by_name(directory.read(name), "", directory, "Import Brightspace's gradebook.")
    try:
        # The colon is left out of 2:05 PM, since a file name cannot hold one.
        time = parse_time(re.sub(r"(?<=\d{4} )(\d{1,2})[_ ]?(\d\d)\b", r"\1:\2", when))
    except ValueError:
        time = None
    return replace(claim, account=f"brightspace {user}", filename=filename, submitted_at=time)


def _canvas(found: re.Match[str], directory: Directory) -> Claim | None:
    name, late, digits, filename = found.groups()
    numbers = digits.split("_")[1:]
    if filename in _CANVAS_ENTRIES:
        numbers.append("0")
    if name != name.lower():
        return None
    namesakes = directory.having("name", fold(name))
    # The name may end in digits and the file's name begin with some, so the roster decides.
    users = [directory.having("canvas_id", number) for number in numbers[:-1]]
    places = [place for place, keys in enumerate(users) if keys]
    places = [place for place in places if users[place] & namesakes] or places
    place = places[0] if places else 0
    # hw1_007_2027_final and ada_2027_02_03 are names that people chose.
    own_words = directory.mentions_assignment(name) or len(numbers[place + 1]) == 2
    login = directory.login(name)
    if not (late or users[place] & namesakes) and (own_words or (login and not places)):
        return None
    advice = "Import Canvas's gradebook export: fitgrade roster FILE"
    if team := directory.having("team", fold(name)):
        claim = directory.claim(team, team=True)
    elif places:
        claim = directory.claim(frozenset().union(*(users[place] for place in places)))
    else:
        named = directory.claim(namesakes, whole=True) if namesakes else None
        claim = _by_name(named, "canvas_id", directory, advice)
    return replace(
        claim,
        account=f"canvas {numbers[place]}",
        filename="_".join([*numbers[place + 2 :], filename]),
        late=bool(late),
        serial=int(numbers[place + 1]),
    )


def _by_name(claim: Claim | None, alias: str, directory: Directory, advice: str) -> Claim:
    """A name will do only for a student whom the roster does not know by another number."""
    if claim and claim.problem:
        return replace(claim, problem=f"{claim.problem} {advice}")
    if not claim or any(alias in directory.students[key].aliases for key in claim.students):
        return _unknown(advice)
    return replace(claim, by_name=True)


def _unknown(advice: str) -> Claim:
    return Claim(problem=f"The LMS names a student who is not in the roster. {advice}")
