"""Reading the manual, and following it as a reader would."""

import shlex

from markdown_it import MarkdownIt

from tests.support import ROOT, invoke

PAGES = [
    "README.md",
    *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")),
]
SHELLS = ("", "sh", "console")


def tokens(page):
    """Blocks, each followed by what is inside it."""
    for token in MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def shell_commands(text):
    """The words of each command. Where lines have prompts, the others are output."""
    lines = text.replace("\\\n", " ").splitlines()
    for line in [each[2:] for each in lines if each.startswith("$ ")] or lines:
        if "fitgrade " in line or line.startswith("cd "):
            for command in line.split(" && "):
                yield shlex.split(command, comments=True)


def follow(listings, folder):
    """Write the files and run the commands. Returns the last folder and the outputs."""
    outputs = []
    for kind, text in listings:
        if kind not in SHELLS:
            first, _, content = text.partition("\n")
            path = folder / first.split()[1]
            path.parent.mkdir(exist_ok=True)
            path.write_text(content, encoding="utf-8")
            continue
        for program, *arguments in shell_commands(text):
            if program == "cd":
                folder /= arguments[0]
                continue
            result = invoke(folder, *arguments)
            assert result.exit_code == 0, f"{arguments}: {result.output}"
            outputs.append(result.output)
    return folder, outputs
