"""The grammar of `where` and `where_document`. Several rules share one walk of it."""

from chroma_lint.rules.arguments import repairs
from chroma_lint.rules.arguments.data import NUMBERS, SCALARS, Datum
from chroma_lint.rules.arguments.deletion import selects_nothing
from chroma_lint.rules.arguments.patterns import regex_fault
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option
from chroma_lint.rules.arguments.releases import (
    ALWAYS,
    ALWAYS_BUT_SEGMENT,
    BEFORE_LISTS,
    EARLY,
    RUST,
    STRICT_CLIENT,
    Span,
)
from chroma_lint.rules.arguments.requests import Request

SEVERAL_KEYS = "where-multiple-keys"
EMPTY = "where-empty-dict"
OPERATOR = "where-unknown-operator"
VALUE = "where-invalid-value"
DOCUMENT = "where-document-invalid"
REGEX = "where-document-regex-invalid"

_LOGICAL = ("$and", "$or")
_RANGES = ("$gt", "$gte", "$lt", "$lte")
_SETS = ("$in", "$nin")
_CONTAINS = ("$contains", "$not_contains")
_REGEXES = ("$regex", "$not_regex")
_COMPARISONS = ("$eq", "$ne", *_RANGES, *_SETS)
_SYNONYMS = {
    **dict.fromkeys(["=", "==", "equals", "equal"], "$eq"),
    **dict.fromkeys(["!=", "<>", "neq", "not_eq", "not_equals"], "$ne"),
    **dict.fromkeys([">=", "ge"], "$gte"),
    **dict.fromkeys(["<=", "le"], "$lte"),
    **dict.fromkeys(["not_in", "notin", "not in"], "$nin"),
    **dict.fromkeys(["notcontains", "not_contain"], "$not_contains"),
    **{">": "$gt", "<": "$lt", "contain": "$contains"},
}

_DOLLAR_FIELDS = Span((1, 5, 0), needs_rust=True)
_DOCUMENT_FIELD = Span((1, 3, 0), needs_rust=True)
_BEFORE_REGEX = Span(last=(1, 0, 8))
_BEFORE_NOT_CONTAINS = Span(last=(0, 4, 17))


def filter_problems(request: Request) -> Problems:
    yield from _whole(request, request.given("where"), "where")
    yield from _whole(request, request.given("where_document"), "where_document")


@for_each_option
def _whole(request: Request, datum: Datum, name: str) -> Problems:
    label = request.label(name)
    if datum.type == "None" or (request.method == "delete" and selects_nothing(request)):
        return
    if datum.truth is False:
        fix = repairs.replaced(datum, "None", "pass `None`")
        # With nothing else to go by, `delete` refuses None too.
        is_alone = request.method == "delete" and not _has_other_selector(request, name)
        yield Problem(datum, EMPTY, f"{label} is {datum}", STRICT_CLIENT, None if is_alone else fix)
    elif datum.is_not("dict"):
        fix = None
        if name == "where_document" and datum.text:
            opening = f"{{{repairs.quoted('$contains', datum)}: "
            why = "search with `$contains`; this guesses which documents the call is to match"
            fix = repairs.wrapped(datum, opening, "}", why, safe=False)
        yield Problem(
            datum,
            VALUE if name == "where" else DOCUMENT,
            f"{label} is {datum.kind}, not a dict",
            ALWAYS if datum.truth else STRICT_CLIENT,
            fix,
        )
    else:
        yield from (_where if name == "where" else _document)(request, datum)


def _has_other_selector(request: Request, name: str) -> bool:
    return any(
        request.given(other) for other in ("ids", "where", "where_document") if other != name
    )


def _one_key(datum: Datum, record: str) -> Problems:
    if datum.is_not("dict"):
        yield Problem(datum, record, f"a condition is {datum.kind}, not a dict")
    elif datum.length == 0:
        yield Problem(datum, record, "a condition is an empty dict")
    elif (count := _key_count(datum)) > 1:
        message = f"a filter has {count} keys, and Chroma takes exactly one"
        yield Problem(datum, SEVERAL_KEYS, message, fix=repairs.split_into_and(datum))


def _key_count(datum: Datum) -> int:
    """Keys that are not known may be equal, so they do not count."""
    return datum.length or sum(key.is_constant for key, _ in datum.entries)


@for_each_option
def _where(request: Request, datum: Datum) -> Problems:
    yield from _one_key(datum, VALUE)
    for key, value in datum.entries:
        if key.is_not("str"):
            yield Problem(key, VALUE, f"a filter's key is {key.kind}, not a str")
        elif key.text in _LOGICAL:
            yield from _conditions(request, value, datum, key, VALUE)
        elif key.text and key.text.lower().lstrip("$") in ("and", "or") and value.type == "list":
            yield _unknown_operator(datum, key, _LOGICAL, OPERATOR, "a logical operator")
        elif key.text and key.text.startswith("$"):
            # Where such a key passes for a field, its value is judged as a field's.
            is_refused = key.text not in _SETS and any(_field(request, value, datum, key))
            is_refused |= key.text in _SETS and value.type == "list"
            message = f"{key} stands where a metadata key, `$and` or `$or` belongs"
            yield Problem(key, OPERATOR, message, ALWAYS if is_refused else _DOLLAR_FIELDS)
        elif key.is_constant or value.type != "list":  # an unknown key may be `$and`
            yield from _field(request, value, datum, key)


@for_each_option
def _conditions(request: Request, datum: Datum, outer: Datum, key: Datum, record: str) -> Problems:
    if datum.is_not("list"):
        message = f"`{key.text}` has {datum.kind}, not a list of conditions"
        yield Problem(datum, record, message, fix=repairs.as_list(datum))
        return
    if datum.length in (0, 1):
        fix = repairs.unwrapped(outer, str(key.text)) if datum.length else None
        has = "one condition" if datum.length else "no conditions"
        yield Problem(datum, record, f"`{key.text}` has {has}, and needs two or more", fix=fix)
    for item in datum.items:
        yield from (_where if record == VALUE else _document)(request, item)


@for_each_option
def _field(request: Request, datum: Datum, outer: Datum, key: Datum) -> Problems:
    if datum.is_not("dict", *SCALARS):
        fix = None
        if datum.type == "list" and datum.truth and not datum.route.names[len(outer.route.names) :]:
            why = "match any of them with `$in`; this guesses which records the call is to match"
            fix = repairs.wrapped(datum, f"{{{repairs.quoted('$in', key)}: ", "}", why, safe=False)
        yield Problem(datum, VALUE, f"a filter compares a key with {datum.kind}", fix=fix)
    elif datum.type != "dict":
        yield from _number(datum)
        if key.text == "#document" and datum.type == "str":
            yield Problem(datum, VALUE, "`#document` is compared for equality", _DOCUMENT_FIELD)
    elif datum.length == 0:
        yield Problem(datum, VALUE, "a condition has an empty dict in place of an operator")
    elif (count := _key_count(datum)) > 1 and all(
        not operator.text or operator.text.startswith("$") for operator, _ in datum.entries
    ):
        message = f"a condition has {count} operators, and Chroma takes exactly one"
        yield Problem(datum, SEVERAL_KEYS, message, fix=repairs.split_operators(outer, datum))
    for operator, operand in datum.entries:
        if operator.text in _CONTAINS:
            message = f"`{operator.text}` is used on metadata"
            yield Problem(operator, OPERATOR, message, BEFORE_LISTS)
        if operator.text in (*_COMPARISONS, *_CONTAINS):
            yield from _operand(request, operand, operator.text, key)
        elif operator.is_constant or operator.is_not("str"):
            yield _unknown_operator(
                datum, operator, _COMPARISONS, OPERATOR, "an operator of `where`"
            )


@for_each_option
def _operand(request: Request, datum: Datum, operator: str, key: Datum) -> Problems:
    def wrong(wanted: str, releases: Span = ALWAYS) -> Problem:
        fix = repairs.as_list(datum) if operator in _SETS else None
        return Problem(datum, VALUE, f"`{operator}` has {datum}, not {wanted}", releases, fix)

    if operator in _RANGES and datum.is_not(*NUMBERS):
        yield wrong("a number")
    elif operator in _RANGES and datum.type == "bool":
        yield wrong("a number", Span((0, 5, 13)))
    elif operator in _SETS and (datum.is_not("list") or datum.length == 0):
        yield wrong("a list with at least one value")
    elif operator not in _SETS and datum.is_not(*SCALARS):
        is_passed_on = datum.type == "list" and datum.length != 0 and operator not in _CONTAINS
        yield wrong("a str, int, float or bool", RUST if is_passed_on else ALWAYS)
    elif key.text == "#document" and operator not in _CONTAINS and _has_text(datum):
        yield Problem(datum, VALUE, f"`#document` is compared with `{operator}`", _DOCUMENT_FIELD)
    elif key.text == "#document" and operator in _CONTAINS and datum.is_not("str"):
        yield wrong("a str")
    elif operator in _SETS:
        yield from _members(datum, operator)
    else:
        yield from _number(datum)


def _has_text(datum: Datum) -> bool:
    return any(one.type == "str" for one in (datum, *datum.items))


def _members(datum: Datum, operator: str) -> Problems:
    types = list(dict.fromkeys(item.type for item in datum.items if item.type))
    if odd := next((item for item in datum.items if item.is_not(*SCALARS)), None):
        yield Problem(odd, VALUE, f"the list of `{operator}` holds {odd.kind}", RUST)
    elif len(types) > 1:
        # To Python a bool is an int, so only Rust minds one that follows an int.
        releases = RUST if set(types) == {"int", "bool"} else ALWAYS
        message = f"the list of `{operator}` mixes {' and '.join(types)}"
        yield Problem(datum, VALUE, message, releases, others=datum.items)
    else:
        for item in datum.items:
            yield from _number(item)


def _number(datum: Datum) -> Problems:
    if datum.type == "int" and 2**63 <= (datum.number or 0) < 2**64:
        yield Problem(datum, VALUE, f"{datum} does not fit a signed 64-bit int", RUST)
    elif datum.number in (float("inf"), float("-inf")):
        yield Problem(datum, VALUE, "a filter has a number that is not finite", RUST)


def _unknown_operator(
    holder: Datum, key: Datum, known: tuple[str, ...], record: str, role: str
) -> Problem:
    word = (key.text or "").lower().lstrip("$")
    meant = _SYNONYMS.get(word, f"${word}")
    fix = repairs.renamed(key, meant) if meant in known and holder.get(meant) is None else None
    return Problem(key, record, f"{key} is not {role}", fix=fix)


@for_each_option
def _document(request: Request, datum: Datum) -> Problems:
    yield from _one_key(datum, DOCUMENT)
    for key, value in datum.entries:
        if key.text in _LOGICAL:
            yield from _conditions(request, value, datum, key, DOCUMENT)
        elif key.text in (*_CONTAINS, *_REGEXES):
            yield from _text(request, value, key.text)
            if key.text != "$contains":
                releases = _BEFORE_REGEX if key.text in _REGEXES else _BEFORE_NOT_CONTAINS
                yield Problem(key, DOCUMENT, f"`where_document` uses `{key.text}`", releases)
        elif key.is_constant or key.is_not("str"):
            known = (*_CONTAINS, *_REGEXES, *_LOGICAL)
            yield _unknown_operator(datum, key, known, DOCUMENT, "an operator of `where_document`")


@for_each_option
def _text(request: Request, datum: Datum, operator: str) -> Problems:
    if datum.is_not("str") or datum.text == "":
        releases = Span(EARLY) if datum.type == "str" else ALWAYS
        yield Problem(datum, DOCUMENT, f"`{operator}` has {datum}, not a non-empty str", releases)
    elif operator in _REGEXES and datum.text and (fault := regex_fault(datum.text)):
        yield Problem(datum, REGEX, f"the pattern has {fault}", ALWAYS_BUT_SEGMENT)
