"""Fixes that rewrite a literal argument."""

import re

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.values import Site
from chroma_lint.rules import edits
from chroma_lint.rules.arguments import bindings
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.requests import Request
from chroma_lint.syntax import nodes


def may_edit(request: Request, datum: Datum) -> bool:
    """Tell that a literal is in this file, and that only calls like this one use it."""
    unit = request.call.unit
    return (
        datum.site is not None
        and datum.site.unit is unit
        and all(site.unit is unit and _serves_only(request, site) for site in datum.route.names)
    )


def _serves_only(request: Request, site: Site) -> bool:
    found = bindings.variable(site) if isinstance(site.node, nodes.Name) else None
    if found is None:
        return False
    unit, facts = site.unit, request.context.facts
    if isinstance(found.scope, nodes.Module) and facts.world.index.importers(unit.path):
        return False
    binder = found.binders[0]
    if len(found.binders) > 1 or not isinstance(binder, nodes.Assign) or len(binder.targets) > 1:
        return False
    own = unit.parents[site.node]
    alike = {call.node for call in facts.calls(unit) if call.api == request.call.api}
    holders = (unit.parents[name] for name in found.occurrences if name is not site.node)
    return all(
        (holder is binder)
        or (
            isinstance(holder, nodes.Arg)
            and isinstance(own, nodes.Arg)
            and holder.keyword is not None
            and holder.keyword == own.keyword
            and (unit.parents[holder] in alike or _is_filter(request, holder))
        )
        for holder in holders
    )


def _is_filter(request: Request, arg: nodes.Arg) -> bool:
    """A filter means the same to every method, which `include` does not."""
    unit = request.call.unit
    return arg.keyword in ("where", "where_document", "filter") and any(
        call.node is unit.parents[arg] for call in request.context.facts.calls(unit)
    )


def quoted(text: str, like: Datum) -> str:
    """Write a string with the quotes that a literal uses, which also suits an f-string's field."""
    mark = re.search("['\"]", like.site.unit.text(like.site.node)) if like.site else None
    return f"{mark[0]}{text}{mark[0]}" if mark else f'"{text}"'


def replaced(datum: Datum, content: str, message: str, *, safe: bool = True) -> Fix | None:
    if datum.site is None:
        return None
    unit, node = datum.site
    if not edits.is_inert(node) or edits.has_comment(unit, node.start, node.end):
        return None
    return Fix(message, (Edit(node.start, node.end, content),), safe)


def renamed(datum: Datum, name: str, *, why_unsafe: str = "") -> Fix | None:
    """Replace a string literal."""
    message = f"write `{name}`{why_unsafe and f'; {why_unsafe}'}"
    return replaced(datum, quoted(name, datum), message, safe=not why_unsafe)


def wrapped(
    datum: Datum, before: str, after: str, message: str, *, safe: bool = True
) -> Fix | None:
    node = datum.node
    if node is None:
        return None
    return Fix(
        message, (Edit(node.start, node.start, before), Edit(node.end, node.end, after)), safe
    )


def as_int(datum: Datum) -> Fix | None:
    """Turn "5" or 5.0 into 5."""
    digits = str(datum.value).removesuffix(".0")
    if datum.is_constant and digits.isascii() and digits.isdigit() and len(digits) < 10:
        return replaced(datum, str(int(digits)), f"write {int(digits)}")
    return None


def as_list(datum: Datum) -> Fix | None:
    """Turn a tuple display into a list."""
    if datum.site is None or not isinstance(datum.node, nodes.Sequence) or datum.type != "tuple":
        return None
    unit, node = datum.site
    first = datum.node.items[0].start if datum.node.items else node.end
    text = unit.source.text
    opened = re.sub(r"#.*", "", text[node.start : first]).count("(")
    if opened != 1 or text[node.end - 1] != ")" or _lacks_brackets(datum.site):
        return None
    return Fix(
        "use a list", (Edit(node.start, node.start + 1, "["), Edit(node.end - 1, node.end, "]"))
    )


def _lacks_brackets(site: Site) -> bool:
    """Tell `(a), (b)`, whose parentheses are its items', from `(a, b)`."""
    items = site.node.items if isinstance(site.node, nodes.Sequence) else []
    return bool(items) and site.unit.source.text[items[0].end : site.node.end].lstrip()[:1] == ")"


def without(container: Datum, part: Datum, message: str, *, safe: bool = True) -> Fix | None:
    """Remove an item of a list display, or the entry of a dict that has this key or value."""
    if container.site is None or part.site is None:
        return None
    unit, node = container.site
    holder = unit.parents.get(part.site.node)
    item = holder if isinstance(holder, nodes.Entry) else part.site.node
    if not isinstance(node, nodes.Sequence | nodes.Dict) or unit.parents.get(item) is not node:
        return None
    removal = edits.remove_item(unit, node, item) if edits.is_inert(item) else None
    return Fix(message, removal, safe) if removal else None


def split_into_and(datum: Datum) -> Fix | None:
    """Turn `{a: x, b: y}` into `{"$and": [{a: x}, {b: y}]}`, moving nothing."""
    node = datum.node
    if not isinstance(node, nodes.Dict) or len(node.entries) != datum.length:
        return None
    changes = [Edit(node.start + 1, node.start + 1, f"{quoted('$and', datum)}: [")]
    for entry in node.entries:
        changes += [Edit(entry.start, entry.start, "{"), Edit(entry.end, entry.end, "}")]
    changes.append(Edit(node.end - 1, node.end, "]}"))
    if node.start + 1 == node.entries[0].start:
        changes[:2] = [changes[0]._replace(content=changes[0].content + "{")]
    return Fix("join the conditions with `$and`", tuple(changes))


def split_operators(outer: Datum, operators: Datum) -> Fix | None:
    """Turn `{k: {a: x, b: y}}` into `{"$and": [{k: {a: x}}, {k: {b: y}}]}`."""
    node, inner = outer.node, operators.node
    if not (outer.site and isinstance(node, nodes.Dict) and isinstance(inner, nodes.Dict)):
        return None
    unit, entry = outer.site.unit, node.entries[0]
    if (
        len(node.entries) != 1
        or entry.value is not inner
        or len(inner.entries) != operators.length
        or not isinstance(entry.key, nodes.Constant | nodes.Name)  # it will be evaluated again
        or edits.has_comment(unit, node.start, node.end)
    ):
        return None
    parts = (f"{{{unit.text(entry.key)}: {{{unit.text(part)}}}}}" for part in inner.entries)
    content = f"{{{quoted('$and', outer)}: [{', '.join(parts)}]}}"
    return Fix("join the conditions with `$and`", (Edit(node.start, node.end, content),))


def unwrapped(outer: Datum, operator: str) -> Fix | None:
    """Turn `{"$and": [x]}` into `x`."""
    if outer.site is None or not isinstance(outer.node, nodes.Dict) or len(outer.node.entries) != 1:
        return None
    unit, node = outer.site
    listed = outer.node.entries[0].value
    if not isinstance(listed, nodes.Sequence) or len(listed.items) != 1:
        return None
    only = listed.items[0]
    if not isinstance(only, nodes.Dict | nodes.Name) or any(
        edits.has_comment(unit, *gap) for gap in [(node.start, only.start), (only.end, node.end)]
    ):
        return None
    removals = (Edit(node.start, only.start, ""), Edit(only.end, node.end, ""))
    return Fix(f"pass the condition without `{operator}`", removals)
