"""Writes an explanation for a terminal, and a record as Markdown for an editor."""

import re
import textwrap
from collections.abc import Iterator

import click

from chroma_lint.kb.explaining import Explanation, Match
from chroma_lint.kb.models import Example, Record
from chroma_lint.terminal import printable

_CODE_SPAN = re.compile(r"(`[^`]+`)")
_MARKUP = re.compile(r"[\\`*_[\]<>|~&#]")
_UNBREAKABLE = "\0"


def explanation_text(explanation: Explanation, width: int = 88) -> str:
    """With colour codes, which `click.echo` drops unless it writes to a terminal."""
    blocks = list(_sure(explanation, width) if explanation.sure else _unsure(explanation, width))
    return "\n\n".join(blocks)


def _sure(explanation: Explanation, width: int) -> Iterator[str]:
    first, *others = explanation.matches
    if explanation.note:
        yield _wrap(explanation.note, width)
    yield from _full(first, width)
    if first.quoted is None:  # a rule with several records
        for match in others:
            yield from _full(match, width)
    elif others:
        yield _section("Also in this text", *(_brief(match, width) for match in others))


def _unsure(explanation: Explanation, width: int) -> Iterator[str]:
    yield explanation.note or "No sure match."
    if explanation.matches:
        nearest = (_brief(match, width) for match in explanation.matches)
        yield _section("Nearest records, which may not be your error", *nearest)
    if not explanation.note:
        yield _wrap(
            "Give the whole traceback if you have it: `python app.py 2>&1 | chroma-lint explain`. "
            "`chroma-lint doctor` checks an installation, a store or a server.",
            width,
        )


def _full(match: Match, width: int) -> Iterator[str]:
    record = match.record
    names = ", ".join([record.slug, *record.rules])
    yield f"{click.style(printable(record.title), bold=True, fg='cyan')}\n({names})"
    if match.quoted:
        yield _section("Message", _wrap(match.quoted, width, "  "))
    elif record.messages:
        message = record.messages[0]
        example = ": ".join(filter(None, [message.exception_class, message.example]))
        yield _section("Message", _wrap(_shorten(example), width, "  "))
    elif record.symptoms:
        yield _section("Symptom", _wrap(record.symptoms[0].description, width, "  "))
    if match.frame:
        code = [f"    {printable(match.frame.code)}"] if match.frame.code else []
        yield _section("Your code", f"  {_place(match)}", *code)
    yield _section("Cause", _wrap(record.meaning, width, "  "))
    steps = enumerate(record.solutions, start=1)
    yield _section("Fix", *(_wrap(text, width, f"  {number}. ") for number, text in steps))
    if record.wrong_advice:
        advice = (
            _wrap(f'"{wrong.advice}"', width, "  - ") + "\n" + _wrap(wrong.outcome, width, "    ")
            for wrong in record.wrong_advice
        )
        yield _section("Advice that does not work", *advice)
    if match.quoted is None and record.failing_examples:
        yield _section("Failing example", _indented(record.failing_examples[0]))
    if record.fixed_example:
        yield _section("Fixed example", _indented(record.fixed_example))
    if match.quoted is None and record.when_to_ignore:
        yield _section("When to ignore the rule", _wrap(record.when_to_ignore, width, "  "))
    closing = [_ran_on(record)]
    if record.related:
        closing.append(f"Related: {', '.join(record.related)}")
    yield "\n".join(_wrap(line, width) for line in closing)


def _brief(match: Match, width: int) -> str:
    lines = [_wrap(match.record.title, width, "  - ")]
    if match.doubt:
        lines.append(_wrap(f"The message fits, but {match.doubt}.", width, "    "))
    elif match.frame:
        lines.append(f"    at {_place(match)}")
    lines.append(f"    chroma-lint explain {match.record.slug}")
    return "\n".join(lines)


def _place(match: Match) -> str:
    assert match.frame
    return printable(match.frame.file) + (f":{match.frame.line}" if match.frame.line else "")


def _ran_on(record: Record) -> str:
    if not record.evidence.fixed:
        return "The fixed example has not been run."
    return f"The fixed example ran on chromadb {', '.join(record.evidence.fixed)}."


def _section(heading: str, *lines: str) -> str:
    return "\n".join([click.style(heading, bold=True), *lines])


def _indented(example: Example) -> str:
    return "\n".join(f"    {printable(line)}".rstrip() for line in example.code)


def _shorten(message: str) -> str:
    return textwrap.shorten(click.unstyle(message), 300, placeholder="...")


def _wrap(text: str, width: int, lead: str = "") -> str:
    """Fill a paragraph, keeping each code span on one line so that it can be copied."""
    text = printable(" ".join(text.split()))
    text = _CODE_SPAN.sub(lambda span: span[0].replace(" ", _UNBREAKABLE), text)
    filled = textwrap.fill(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return filled.replace(_UNBREAKABLE, " ")


def record_markdown(record: Record) -> str:
    """The cause and the fix, short enough for an editor's hover."""
    steps = enumerate(record.solutions, start=1)
    blocks = [
        f"### {markdown_prose(record.title)}",
        markdown_prose(record.meaning),
        "**Fix**",
        "\n".join(f"{number}. {markdown_prose(text)}" for number, text in steps),
    ]
    if record.fixed_example:
        code = record.fixed_example.text
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        blocks.append(f"{fence}python\n{code}{fence}")
    blocks.append(f"{_ran_on(record)} More: `chroma-lint explain {record.slug}`")
    return "\n\n".join(blocks) + "\n"


def markdown_prose(text: str) -> str:
    """A prose field as Markdown: its code spans stay code, and all else shows as typed."""
    parts = _CODE_SPAN.split(" ".join(text.split()))
    parts[::2] = [_MARKUP.sub(r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)
