"""A module or name that the target version of chromadb has removed, or does not have yet."""

from collections.abc import Iterator
from functools import cache, partial

from chroma_lint.flow import names, signatures
from chroma_lint.flow.conditions import ancestors
from chroma_lint.flow.values import External
from chroma_lint.kb import api
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.versions import import_fixes
from chroma_lint.rules.versions.evidence import external, is_expected, is_patched, lacks
from chroma_lint.syntax import nodes


def check(context: Context) -> Iterator[Report]:
    if "chromadb" not in context.unit.source.text:
        return
    patched = cache(partial(is_patched, context))
    for node, dotted in _references(context):
        found = api.first_absence(dotted, context.target.version)
        if found is None:
            continue
        missing, absence = found
        module, _, name = missing.rpartition(".")
        parent = context.unit.parents[node]
        span, fix = (node.start, node.end), None
        if isinstance(node, nodes.Attribute):
            if missing != dotted or external(context, node.value) != module:
                continue  # the missing part is reported where it is named
            span, exception = (node.name_start, node.end), "AttributeError"
        elif isinstance(parent, nodes.ImportFrom):
            if not signatures.is_chromadb(parent.module):
                continue  # the project's own module passes it on, and is reported itself
            exception = "ImportError" if missing == dotted else "ModuleNotFoundError"
            if f"{parent.module}.".startswith(f"{missing}."):
                span = (parent.module_start, parent.module_start + len(parent.module))
        else:
            exception = "ModuleNotFoundError"
        if _is_only_for_types(context, node) or is_expected(context, node, exception):
            continue
        if patched(name):
            continue
        if isinstance(node, nodes.Attribute):
            fix = import_fixes.attribute_fix(context, node, missing)
        elif missing == dotted:
            fix = import_fixes.import_fix(context, node, missing)
        new, home = (
            import_fixes.successor(context, missing),
            import_fixes.new_home(context, missing),
        )
        yield Report(
            span,
            lacks(context, f"`{missing}`", absence),
            "import-include-enum" if name == "IncludeEnum" else "import-not-in-release",
            fix,
            help=f"use `{new}`" if new else home and f"import it from `{home}`",
        )


def _references(context: Context) -> Iterator[tuple[nodes.Alias | nodes.Attribute, str]]:
    values = context.facts.values(context.unit)
    for node, value in values.items():
        if (
            len(value) == 1
            and type(value[0]) is External
            and value[0].name.startswith("chromadb.")
            and isinstance(node, nodes.Alias | nodes.Attribute)
        ):
            yield node, value[0].name
    for node in context.unit.module.body:
        if isinstance(node, nodes.ImportFrom) and node.names[0].name == "*":
            frames = context.facts.frames(context.unit)
            if frames and names.module(frames[0], node.module) == (External(node.module),):
                yield node.names[0], node.module


def _is_only_for_types(context: Context, node: nodes.Node) -> bool:
    """Tell what never runs: code under `TYPE_CHECKING`, and annotations that aren't evaluated."""
    site, guards = context.site(node), context.guards
    if any(guards.claims(test).get("type_checking") for test in guards.conditions.at(site)):
        return True
    is_postponed = "annotations" in context.unit.module.binds  # from __future__
    is_variable_type = False
    for parent, child in ancestors(site):
        if isinstance(parent, nodes.Other) and parent.kind == "type alias":
            return True
        if child in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            if is_postponed:
                return True
            is_variable_type = isinstance(parent, nodes.Assign)
        if isinstance(parent, nodes.Scope):
            return is_variable_type and isinstance(parent, nodes.Function)
    return False


RULE = Rule(
    "CHR201",
    "import-not-in-version",
    "a module or name that the target version lacks",
    check,
    has_fix=True,
)
