"""Generates programs that fork, in all the layouts that Python allows. `$` marks a call."""

from hypothesis import strategies as st

HEADERS = [
    "",
    "#!/usr/bin/env python\n",
    "# Licence: é\n\n",
    '"""Calls docs.fork("x").\n\nimport nothing\n"""\n',
    "'doc'\nfrom __future__ import annotations\n",
    "\n\x0c\n",
]
IMPORTS = [
    "import chromadb\n",
    "import os, \\\n    chromadb  # both\n",
    "import os; import chromadb;\n",
    "import chromadb; ",
    "from os import (\n    sep,  # )\n)\nimport chromadb\n# isort: on\n",
    "from os.path import *\nimport chromadb\n",
    "try:\n\timport chromadb\nexcept ImportError :\n\traise\n\n\t# nested\n",
    "if True:\n  import chromadb\n",
]
SETUP = "docs = chromadb.EphemeralClient().get_collection('docs')\n"
FILLERS = [
    "\n",
    "  \n",
    "# docs.fork('é')\n",
    "\x0cnote = 'docs.fork_count()'\n",
    "import json\n",
    "_fork_or_copy = count_forks = Collection = None\n",
    "len = str = re = None\n",
    'note = """\n\n"""\n',
]
STATEMENTS = [
    "$\n",
    "print($)  # seen\n",
    "kept = 1; print($); kept = 2\n",
    "print([$ for _ in 'ab'], (lambda: $)())\n",
    "def run(value=$):\n    return [value, $]\nprint(run())\n",
    "class Holder:\n\tdef __get(self):\n\t\treturn $\n\tprint(__get(0))\n",
    "if $ is not None: print('yes')\n",
    "@print\n@(lambda function: $)\ndef decorated(): pass\n",
    "print(f'{docs.fork_count()=} {docs.fork(\"f\")!r:>5}')\n",
]
ARGUMENTS = ["'é'", "new_name='b'", "*['c']", "**{'new_name': 'd'},", "docs.fork('e').name"]
SPACES = ["", "", "", " ", " \\\n  "]
BREAKS = [*SPACES, "\n", "  # a.fork(), \\\n    ", "\n\n# )\n\t"]


@st.composite
def calls(draw):
    bracketed = draw(st.booleans())
    outside, inside = st.sampled_from(BREAKS if bracketed else SPACES), st.sampled_from(BREAKS)

    def call(receiver, method, argument=""):
        receiver = f"({draw(inside)}{receiver}{draw(inside)})" if draw(st.booleans()) else receiver
        function = f"{receiver}{draw(outside)}.{draw(outside)}{method}"
        function = f"({function}{draw(inside)})" if draw(st.integers(0, 5)) == 5 else function
        return f"{function}{draw(outside)}({draw(inside)}{argument}{draw(inside)})"

    code = "docs"
    for _ in range(draw(st.integers(0, 2))):
        code = call(code, "fork", draw(st.sampled_from(ARGUMENTS)))
    if code == "docs" or draw(st.booleans()):
        code = call(code, "fork_count")
    return f"({code})" if bracketed else code


@st.composite
def programs(draw):
    """Return a file's bytes, and those of its lines that no call touches."""
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]))
    parts = ["# coding: latin-1\n"] if encoding == "latin-1" else []
    parts += [draw(st.sampled_from(HEADERS)), draw(st.sampled_from(IMPORTS)), SETUP]
    for _ in range(draw(st.integers(1, 3))):
        parts += draw(st.lists(st.sampled_from(FILLERS), max_size=2))
        parts.append(draw(st.sampled_from(STATEMENTS)))
    styles = [["\n"], ["\r\n"], ["\n", "\r\n"], ["\r"]]
    endings = st.sampled_from(draw(st.sampled_from(styles)))
    rows = "".join(parts).split("\n")[:-1]
    lines, untouched = [], []
    for number, row in enumerate(rows, 1):
        code = row.replace("$", draw(calls())) if "$" in row else row
        ending = draw(endings)
        is_open = number == len(rows) and draw(st.booleans())
        lines.append(code.replace("\n", ending) + ("" if is_open else ending))
        if "$" not in row and "fork_count()=" not in row:
            untouched.append(lines[-1].encode(encoding.removesuffix("-sig")))
    return "".join(lines).encode(encoding), untouched
