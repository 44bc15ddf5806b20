"""Decides what a client talks to, from its host and its settings."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Atom,
    Const,
    Deployment,
    Handle,
    Hop,
    Product,
    Value,
    union,
)
from chroma_lint.flow.world import Frame, Invocation

BACKEND_VARIABLE = ("environment", "CHROMA_API_IMPL")


def clients(call: Invocation, deployments: list[Deployment], *, is_async: bool = False) -> Value:
    frame, world = call.frame, call.frame.world
    world.relevance.providers.add(frame.scope)
    world.relevance.builders.add(frame.scope)
    if frame.func is not None and frame.func.node.params:  # they may choose the backend
        world.relevance.want_callers(frame.func)
    if world.is_survey:  # it asks only where clients go, not which they are
        return (Handle("Client", "unknown", None, None, is_async),)
    trail = (Hop(call.site, "the client is built here"),)
    return tuple(
        Handle("Client", deployment, call.site, call.site, is_async, trail=trail)
        for deployment in dict.fromkeys(deployments)
    )


def of_hosts(hosts: Value) -> list[Deployment]:
    found = [_of_host(atom) for atom in hosts if atom not in NONE] or ["remote"]
    # Loopback as the fallback of a host that is not known says nothing about where it runs.
    return ["remote"] if "remote" in found else found


def _of_host(atom: Atom) -> Deployment:
    if not isinstance(atom, Const) or not isinstance(atom.value, str):
        return "remote"
    text = atom.value.strip().lower()
    try:
        host = text if text == "::1" else urlsplit(text if "://" in text else f"//{text}").hostname
        if f".{host}".endswith(".trychroma.com"):
            return "cloud"
        if host == "localhost":
            return "server"
        address = ip_address(host or "")
    except ValueError:
        return "remote"
    return "server" if address.is_loopback or address.is_unspecified else "remote"


def of_settings(frame: Frame, settings: Value) -> list[Deployment]:
    """Return where a client that is embedded by default ends up, given its `settings`."""
    found: list[Deployment] = []
    for atom in settings or UNKNOWN:
        if isinstance(atom, Product) and atom.api == "chromadb.Settings":
            for implementation in setting(frame, atom, "chroma_api_impl"):
                hosts = setting(frame, atom, "chroma_server_host")
                found += _of_implementation(frame, implementation, hosts)
        else:
            found += _of_implementation(frame, NONE[0], NONE)
            if atom not in NONE:
                found.append("unknown")
    return found


def _of_implementation(frame: Frame, implementation: Atom, hosts: Value) -> list[Deployment]:
    if not isinstance(implementation, Const):
        return ["unknown"]
    if implementation.value is None:
        return ["unknown"] if frame.read(BACKEND_VARIABLE) else ["rust"]
    name = str(implementation.value).rpartition(".")[2]
    if name.endswith("FastAPI"):
        return of_hosts(hosts)
    return [
        "segment" if name == "SegmentAPI" else "rust" if name == "RustBindingsAPI" else "unknown"
    ]


def setting(frame: Frame, settings: Product, name: str) -> Value:
    """Return a field of a `Settings`, with None standing for its default."""
    assigned = frame.variables.current.get((settings, name))
    if assigned is not None:
        return assigned
    given = frame.read((settings, name, "given")) or frame.read((settings, "**")) or NONE
    later = frame.read((settings, name))
    # Only the frame that assigns a field can tell whether the first value is still possible.
    is_conditional = frame.read((settings, name, "conditional"))
    return later if later and not is_conditional else union(given, later)
