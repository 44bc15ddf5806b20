"""What the CHR3xx checks yield, and how that becomes a report."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec

from chroma_lint.findings import Fix
from chroma_lint.flow.values import Site
from chroma_lint.rules.arguments import doubts, repairs
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.releases import ALWAYS, EARLY, Span
from chroma_lint.rules.arguments.requests import Request, requests
from chroma_lint.rules.base import Context, Report

_P = ParamSpec("_P")


class Problem(NamedTuple):
    datum: Datum | None  # None for the call as a whole
    record: str
    message: str
    releases: Span = ALWAYS
    fix: Fix | None = None
    help: str | None = None
    others: tuple[Datum, ...] = ()  # further values on which it depends
    place: Site | None = None  # where to report it, if not in the call
    edits_elsewhere: bool = False  # the fix is not to the literal, and has been found sound


Problems = Iterator[Problem]
Check = Callable[[Request], Iterable[Problem]]


def applies(request: Request, releases: Span) -> bool:
    version = request.context.target.version
    if releases.needs_rust and version >= (1,) and "segment" in request.deployments:
        return False
    return releases.has(version)


def for_each_option(
    check: Callable[Concatenate[Request, Datum, _P], Problems],
) -> Callable[Concatenate[Request, Datum | None, _P], Problems]:
    """Let a check of one value take a choice of values, or none.

    Not every option need be possible at the call. So they must all be wrong, or the wrong one
    must plainly get there.
    """

    @wraps(check)
    def checked(
        request: Request, datum: Datum | None, /, *args: _P.args, **kwargs: _P.kwargs
    ) -> Problems:
        if datum is None:
            return
        options = datum.options or (datum,)
        found = [
            [p for p in check(request, option, *args, **kwargs) if applies(request, p.releases)]
            if option.type or option.atom or option.maker
            else []
            for option in options
        ]
        for option, problems in zip(options, found, strict=True):
            if option.is_reached or all(found):
                yield from problems

    return checked


def reports(
    check: Check, *methods: str, only: tuple[str, ...] = ()
) -> Callable[[Context], Iterator[Report]]:
    """Make a rule from a check of the requests to some methods, for `only` some records."""

    def run(context: Context) -> Iterator[Report]:
        for request in requests(context, *methods):
            for problem in check(request):
                if (not only or problem.record in only) and _is_sure(request, problem):
                    yield _report(request, problem)

    return run


def _depends_on_version(problem: Problem) -> bool:
    return problem.releases.first > EARLY or problem.releases.last is not None


def _is_sure(request: Request, problem: Problem) -> bool:
    context = request.context
    data = [datum for datum in (problem.datum, *problem.others) if datum]
    return (
        applies(request, problem.releases)
        and not doubts.is_expected(request, data)
        and not doubts.may_be_another_store(request)
        and not any(doubts.is_tested(request, datum) for datum in data)
        and not (
            _depends_on_version(problem) and context.guards.is_version_checked(request.call.site)
        )
    )


def _report(request: Request, problem: Problem) -> Report:
    message, datum, fix = problem.message, problem.datum, problem.fix
    if _depends_on_version(problem):
        message += f", which fails on {request.context.target}"
    if fix and datum and not problem.edits_elsewhere and not repairs.may_edit(request, datum):
        fix = None
    node = problem.place.node if problem.place else None
    span = (node.start, node.end) if node else _span(request, datum)
    return Report(span, message, problem.record, fix, help=problem.help)


def _span(request: Request, datum: Datum | None) -> tuple[int, int]:
    """Point at the value where the call spells it out, and else at the name that brings it."""
    call = request.call
    for site in (datum.site, *datum.route.names) if datum else ():
        if site and site.unit is call.unit and call.node.start < site.node.start < call.node.end:
            return site.node.start, site.node.end
    return call.name_span
