"""Settings from earlier releases, with which no client can be built."""

from collections.abc import Iterator

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import NONE, Product, Site, constant
from chroma_lint.kb import wording
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.openings import Options
from chroma_lint.syntax import nodes

_HTTP_API = "chromadb.api.fastapi.FastAPI"
_OLD_APIS = ("rest", "local", "chromadb.api.local.LocalAPI")
_OLD_PERSISTENT = ("duckdb+parquet", "chromadb.db.duckdb.PersistentDuckDB")
_MOVED_PROVIDERS = {
    f"chromadb.auth.{kind}.{name}": f"chromadb.auth.{kind}_authn.{name}"
    for kind, name in [("token", "TokenAuthClientProvider"), ("basic", "BasicAuthClientProvider")]
}
_PROVIDER = "chroma_client_auth_provider"


def check(context: Context) -> Iterator[Report]:
    if context.target.version < (0, 4):
        return
    for call in context.calls("chromadb.Settings"):
        for use in call.uses:
            options = openings.read_settings(context.facts, Product(call.api, call.site, use.frame))
            yield from _reports(context, call, options)
    for call, opening in openings.openings(context):
        if opening.options.made is None:  # a dict, from which the store builds the settings
            yield from _reports(context, call, opening.options)


def _reports(context: Context, call: ApiCall, options: Options) -> Iterator[Report]:
    def report(field: str, what: str, record: str, fix: Fix | None) -> Iterator[Report]:
        raised = wording.message(record, "client", context.target.version)
        sites = [user.site for user in users] or [call.site]
        if raised and not any(
            all(_is_excused(context, site, raised.exception) for site in group)
            for group in (sites, [call.site])
        ):
            span = openings.field_span(call, options, field)
            yield Report(span, f"{what} is refused by {context.target}", record, fix)

    engine = options.fields.get("chroma_db_impl")
    api, provider = options.constant("chroma_api_impl"), options.constant(_PROVIDER)
    if not (engine or api or provider):
        return
    users = openings.sharers(context.facts, options)
    # A field that is assigned later, under some condition, has an unknown alternative.
    if engine and NONE[0] not in engine.value and (engine.node or constant(engine.value)):
        fix = _engine_fix(context, call, options)
        yield from report("chroma_db_impl", "`chroma_db_impl`", "legacy-chroma-db-impl", fix)
    # The HTTP constructors overwrite the API, and only they use the provider.
    is_http = any(_overwrites_api(context, user) for user in users or [call])
    if api and api.value in _OLD_APIS and not is_http:
        what, fix = f"`chroma_api_impl={api.value!r}`", _api_fix(context, call, options)
        yield from report("chroma_api_impl", what, "api-impl-from-0-3", fix)
    is_remote = is_http or (api is not None and api.value == _HTTP_API)
    if provider and provider.value in _MOVED_PROVIDERS and is_remote:
        fix = _rename(context, call, options, _PROVIDER, _MOVED_PROVIDERS[str(provider.value)])
        yield from report(_PROVIDER, f"the provider {provider.value!r}", "auth-provider-moved", fix)


def _overwrites_api(context: Context, call: ApiCall) -> bool:
    if call.api not in openings.CONSTRUCTORS:
        return call.api == "chromadb.CloudClient"
    modes = {openings.opening(context.facts, use.event).mode for use in call.uses}
    return call.api == "chromadb.RustClient" or not modes.isdisjoint({"http", "given", "unknown"})


def _is_excused(context: Context, site: Site, exception: str) -> bool:
    return context.guards.is_version_checked(site) or context.guards.is_expected(site, exception)


def _literal_field(call: ApiCall, options: Options, name: str) -> nodes.Arg | None:
    field = openings.inline_field(call, options, name)
    return field if field and isinstance(field.value, nodes.Constant) else None


def _engine_fix(context: Context, call: ApiCall, options: Options) -> Fix | None:
    field = openings.inline_field(call, options, "chroma_db_impl")
    engine = options.constant("chroma_db_impl")
    if not field or not engine or not isinstance(call.node, nodes.Call) or options.is_open:
        return None
    if not edits.is_inert(field) or edits.has_comment(context.unit, field.start, field.end):
        return None
    removal = edits.remove_item(context.unit, call.node, field)
    if engine.value in _OLD_PERSISTENT:
        reason = "data then goes to a new SQLite store, and the old Parquet files are not read"
        if "is_persistent" in options.fields:
            return Fix(f"remove the setting; {reason}", removal, safe=False) if removal else None
        edit = Edit(field.start, field.end, "is_persistent=True")
        return Fix(f"use `is_persistent=True`; {reason}", (edit,), safe=False)
    return Fix("remove the setting", removal) if removal and engine.value == "duckdb" else None


def _api_fix(context: Context, call: ApiCall, options: Options) -> Fix | None:
    field = _literal_field(call, options, "chroma_api_impl")
    if field is None or not isinstance(call.node, nodes.Call):
        return None
    if getattr(field.value, "value", None) != "rest":
        removal = edits.remove_item(context.unit, call.node, field)
        return Fix("remove the setting", removal) if removal else None
    has_address = {"chroma_server_host", "chroma_server_http_port"} <= options.fields.keys()
    return _rename(context, call, options, "chroma_api_impl", _HTTP_API) if has_address else None


def _rename(context: Context, call: ApiCall, options: Options, name: str, new: str) -> Fix | None:
    field = _literal_field(call, options, name)
    if field is None or edits.has_comment(context.unit, field.start, field.end):
        return None
    quote = context.unit.text(field.value)[-1]
    return Fix(f"use {new!r}", (Edit(field.value.start, field.value.end, quote + new + quote),))


RULE = Rule(
    "CHR104", "legacy-setting", "a legacy setting, such as `chroma_db_impl`", check, has_fix=True
)
