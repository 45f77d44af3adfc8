"""The settings in ``course.toml`` and ``assignments/<name>.toml``, each declared once."""

import re
import tomllib
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from generator.errors import UserError, suggest
from generator.language import LANGUAGES


def _language(text: Any) -> Any:
    code = str(text).strip().lower()
    if code not in LANGUAGES:
        raise ValueError(f"should be one of {', '.join(LANGUAGES)}")
    return code


# `fromisoformat` alone would read 23.59 as 23:00 and a fraction of a second.
_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:(?:T|\s+)(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))?)?\s*(Z|[+-][\d:]+)?)?"
)


def _typed_moment(text: str) -> date | None:
    if not (found := _MOMENT.fullmatch(text)):
        return None
    day, hour, minute, second, zone = found.groups("")
    if not hour:
        return date.fromisoformat(day)
    return datetime.fromisoformat(f"{day}T{hour:0>2}:{minute:0>2}:{second:0>2}{zone}")


def parse_moment(value: Any, day_ends: bool = True) -> datetime:
    """A time as people type it. A bare date means the end of that day, or else its start."""
    if isinstance(value, str):
        try:
            value = _typed_moment(value.strip())
        except ValueError:
            value = None
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time(23, 59, 59) if day_ends else time())
    raise ValueError(
        "should be a real date, written year first and with a time from 00:00 to 23:59, "
        "as in 2027-03-14 or 2027-03-14 17:00"
    )


Deadline = Annotated[datetime, BeforeValidator(parse_moment)]
Opening = Annotated[datetime, BeforeValidator(lambda value: parse_moment(value, day_ends=False))]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class CourseSettings(Settings):
    title: str = Field(default="", description="The course's name.")
    language: Annotated[str, BeforeValidator(_language)] = Field(
        default="en",
        description="What students read, `en` or `tr`, unless the roster gives theirs.",
    )
    timezone: ZoneInfo | None = Field(
        default=None, description="The zone of times that name none. By default this machine's."
    )
    canvas_url: str = Field(
        default="", description="The course in Canvas, as `https://HOST/courses/123`."
    )


class LatePolicy(Settings):
    per_day: Share = Field(default=0, description="The share of the score lost for each day begun.")
    most: Share = Field(default=1, description="The largest share that can be lost.")
    grace_minutes: float = Field(
        default=0, ge=0, description="Work this late still counts as on time."
    )


class AssignmentSettings(Settings):
    exercises: tuple[str, ...] = Field(min_length=1, description="Exercise ids, in order.")
    title: str = Field(
        default="", description="The notebook's heading. By default the file's name."
    )
    due: Deadline | None = Field(
        default=None, description="The deadline. A date means that day's end."
    )
    opens: Opening | None = Field(
        default=None, description="The site hands out nothing before this."
    )
    late: LatePolicy = Field(default=LatePolicy(), description="The penalty for late work.")
    counts: Literal["last", "best"] = Field(default="last", description="Which attempt counts.")
    attempts: int = Field(
        default=3,
        ge=1,
        description="Uploads allowed on the site and Gradescope. In an exam, only if set.",
    )
    exam: bool = Field(default=False, description="Withhold all feedback until `fitgrade release`.")
    teams: bool = Field(
        default=False, description="The roster's teams share their data and their grade."
    )
    students: tuple[str, ...] = Field(
        default=(), description="Ids or teams to set it for. By default all."
    )
    points: dict[str, Any] = Field(default={}, description='Other points, by `"exercise.answer"`.')
    drop: tuple[str, ...] = Field(
        default=(), description='Answers left out, as `"exercise.answer"`.'
    )
    cell_timeout: float = Field(default=30, gt=0, description="Seconds that one cell may take.")
    memory_mb: int = Field(
        default=1024, ge=64, description="Memory that one notebook may take, in MB."
    )
    environment: str = Field(
        default="", description="The environment to run it in first. By default the grader's own."
    )
    canvas_id: int | None = Field(
        default=None, gt=0, description="Its number in Canvas. By default it is found by name."
    )


S = TypeVar("S", bound=Settings)


def read_settings(path: Path, model: type[S]) -> S:
    try:
        # Text copied from a web page brings no-break spaces, which nobody can see.
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        return model.model_validate(tomllib.loads(text))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Mend it there; text and dates go between "
            'straight quotes, as in due = "2027-03-14 17:00".'
        ) from None
    except ValidationError as error:
        problems = " ".join(_problem(each, model) for each in error.errors())
        raise UserError(f"{path}: {problems} Mend the file and run the command again.") from None


def _problem(error: Any, model: type[Settings]) -> str:
    place = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        known = LatePolicy.model_fields if error["loc"][:-1] == ("late",) else model.model_fields
        return f"`{place}` is not a setting. {suggest(str(error['loc'][-1]).lower(), known)}"
    if error["type"] == "missing":
        return f"`{place}` is missing."
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    cause = cause.replace("tuple", "list").replace("Tuple", "list")
    return f"`{place}` ({error['input']!r}): {cause}."
