"""What staff and students are told of a held grade."""

from generator.language import translatable
from grader.marking.model import Hold

_ADVICE = {
    "versions": "it ran otherwise for its author, with {detail}. "
    "`fitgrade environments` shows how to run it with theirs",
    "package": "it imports {detail}, which is not installed. "
    "If you trust that package, add it with `fitgrade environments add`",
    "sandbox": "it ran otherwise for its author: {detail}. "
    "Mend it with `fitgrade correct`, or give points with `fitgrade mark`",
    "limits": "it ran for its author, but met a limit here. "
    "Raise `{detail}` in assignments/{name}.toml, and run `fitgrade regrade {name}`",
    "saved": "its author's run saved other answers than we get: here {detail}. "
    "Look at it with `fitgrade show`, then `fitgrade correct` or `fitgrade mark`",
    "environment": "it ran without the environment {detail}, which the assignment names. "
    "Build that with `fitgrade environments add {detail}`",
    "handout": "its handout seems to lack {detail}. "
    "List that under `drop`, and run `fitgrade regrade {name}`",
}

NOT_FINAL = translatable(
    "This score is not final. Your notebook may have lost points through no fault of yours, such "
    "as a package or a limit that differs here. The staff will look at it; you need do nothing."
)


def advice_on(hold: Hold, assignment: str) -> str:
    """The cause, how to remove it, and how to let the marks stand."""
    advice = _ADVICE[hold.kind].format(detail=hold.detail, name=assignment)
    return f"{advice}. To let the marks stand: `fitgrade settle {assignment} {hold.cause}`"
