"""Seeded nonsense for a notebook. None of it changes an answer, and all of it is bounded."""

import json

from generator.cells import code_cell, markdown_cell

_FORMULA = r"""_\pmod ^\pmod \frac \sqrt \left( \right) ( ) [ { } x_ ^ \langle \begin{matrix}
    \end{matrix} & \\ \text{ \def\a{\a\a}\a \overset \not \big \color{red} ' \mod x 1"""
_MARKDOWN = r"""* ** _ ` ``` [ ]( ![ ) < > <b> <div> <table> </p> | - 1. # $ $$ \begin{a} ~~ [^ ]:
    & \ http://example.invalid/ <!-- data:image/png;base64,AAAA attachment:a é"""
_CODE = r"""( [ { ) ' " ''' \ # % ! = , . : 1 1e999 a z import from lambda _files _given"""
FORMULA = _FORMULA.split()
MARKDOWN = [
    *_MARKDOWN.split(),
    *("\n", "\n\n", " ", "    ", "\t", "> ", "- ", "\x1b[31m", "\r", "\0", "\ud800"),
]
CODE = [
    *_CODE.split(),
    *("\n", " ", "def f():\n", "import a,", "z ,", "# fitgrade data: assignment a, student "),
]
KNOWN = {
    "formula": lambda: markdown_cell("$x" + r"_\pmod " * 45 + "x$"),
    "literal": lambda: code_cell(
        "pass )\n_files = {'a': [" + "1," * 2_000_000 + "]}\n_files.items()"
    ),
    "blank lines": lambda: code_cell("pass" + "\n" * 40_000 + "pass"),
}


def text(rng, pieces, most):
    """A short phrase repeated, which is what finds a parser's worst case, between two others."""

    def phrase():
        return "".join(rng.choices(pieces, k=rng.randint(1, 4)))

    return (phrase() + phrase() * int(most ** rng.random()) + phrase())[: 10 * most]


def formula(rng):
    return text(rng, [f"{each} " for each in FORMULA], 200)


def cell(rng):
    match rng.randrange(7):
        case 0 | 1:
            return markdown_cell(" ".join(f"${formula(rng)}$" for _ in range(3)))
        case 2 | 3:
            return markdown_cell(text(rng, MARKDOWN, 10_000))
        case 4:
            kind = rng.choice(["text/html", "text/markdown", "text/latex", "text/plain"])
            shown = formula(rng) if kind == "text/latex" else text(rng, MARKDOWN, 10_000)
            return code_cell(f"display({{{kind!r}: {shown!a}}}, raw=True)")
        case 5:  # a syntax error, so that nothing in it is run
            return code_cell("pass )\n" + text(rng, CODE, 20_000))
        case _:
            return code_cell("pass )\n_files.items()\n_files = {" + text(rng, CODE, 50_000))


def damaged(rng, content):
    """The file, with a part cut out or nonsense put in."""
    at = rng.randrange(len(content))
    filling = rng.choice([b"", b"[" * 100_000, b"\xff", b"1" * 100_000, b'"', b"{}," * 100_000])
    return content[:at] + filling + content[at + rng.choice([0, 1, 1000]) :]


def notebook(cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
