"""Checks a Chroma server with a few GET requests that change nothing."""

import re
import ssl
import time
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from http.client import HTTPException

from chroma_lint.doctor.interpreter import in_range
from chroma_lint.doctor.problems import CannotContinue, Cause, Problem
from chroma_lint.doctor.transport import Address, Answer, get

TOTAL_SECONDS = 5
_FIRST_V2_CLIENT = "0.5.16"
_FIRST_TENANT_CLIENT = "0.4.15"
_DENIED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


@dataclass(frozen=True)
class Server:
    url: str
    answers: bool = False
    api_versions: list[str] = field(default_factory=list)
    reported_version: str | None = None
    max_batch_size: int | None = None
    client_compatible: bool | None = None
    """None if there is no client or no server to compare."""


def check_server(address: Address, client: str | None) -> tuple[Server, list[Problem]]:
    """`client` is the installed chromadb's version."""
    deadline = time.monotonic() + TOTAL_SECONDS
    server = Server(str(address))
    try:
        beats = {api: _ask(address, f"/api/{api}/heartbeat", deadline) for api in ("v2", "v1")}
        apis = sorted(api for api, answer in beats.items() if _is_heartbeat(answer))
        if not apis:
            raise CannotContinue(_why_not_chroma(address, beats["v2"]), Cause.NO_SERVER)
        server = replace(server, answers=True, api_versions=apis)
        version = _ask(address, f"/api/{apis[-1]}/version", deadline)
        limits = _ask(address, f"/api/{apis[-1]}/pre-flight-checks", deadline)
        server = replace(
            server, reported_version=_version_in(version), max_batch_size=_batch_limit_in(limits)
        )
        problems = []
        if client and in_range(client):
            mismatch = _mismatch(address, server, client, deadline)
            server = replace(server, client_compatible=mismatch is None)
            problems += [mismatch] if mismatch else []
    except CannotContinue as stop:
        return server, [stop.problem]
    if address.api_version == "v1" and "v1" not in apis:
        message = f"the URL names /api/v1, and {address} has only /api/v2"
        problems.append(Problem("error", message, Cause.V1_REMOVED))
    return server, problems


def _ask(address: Address, path: str, deadline: float) -> Answer:
    # What the other end sent is never quoted: it could echo credentials.
    try:
        return get(address, path, deadline)
    except TimeoutError:
        message = f"{address} did not answer within {TOTAL_SECONDS} s"
    except ssl.SSLCertVerificationError as error:
        message = f"the certificate of {address} is not trusted: {error.verify_message}"
    except ssl.SSLError:
        message = f"{address} did not complete a TLS handshake; is it http://?"
    except OSError as error:
        message = f"no server answers at {address}: {error.strerror or 'connection closed'}"
    except (HTTPException, ValueError):
        message = f"{address} is not a Chroma server: its answer is not valid HTTP"
    raise CannotContinue(message, Cause.NO_SERVER)


def _is_heartbeat(answer: Answer) -> bool:
    is_object = answer.status == HTTPStatus.OK and isinstance(answer.body, dict)
    return is_object and "nanosecond heartbeat" in answer.body


def _why_not_chroma(address: Address, answer: Answer) -> str:
    status = f"HTTP {answer.status}"
    if 300 <= answer.status < 400:
        return f"{address} redirects ({status}), which doctor does not follow; give the final URL"
    if answer.status in _DENIED:
        return f"{address} wants credentials even for its heartbeat ({status})"
    if answer.status >= 500:
        return f"{address} answers its heartbeat with {status}: Chroma is down or not behind it"
    return f"{address} is not a Chroma server: it answers ({status}), but not with a heartbeat"


def _version_in(answer: Answer) -> str | None:
    is_text = answer.status == HTTPStatus.OK and isinstance(answer.body, str)
    return (
        answer.body if is_text and re.fullmatch(r"\d{1,4}(\.\w{1,9}){1,4}", answer.body) else None
    )


def _batch_limit_in(answer: Answer) -> int | None:
    limit = answer.body.get("max_batch_size") if isinstance(answer.body, dict) else None
    return limit if type(limit) is int else None


def _mismatch(address: Address, server: Server, client: str, deadline: float) -> Problem | None:
    """Judged from versions: the real client would follow proxies, and fails only on a write."""
    cannot = f"chromadb {client} cannot talk to {address}"
    if in_range(client, _FIRST_V2_CLIENT):
        if "v2" not in server.api_versions:
            message = f"{cannot}: it needs API v2, and the server has only v1"
            return Problem("error", message, Cause.CLIENT_TOO_NEW)
        if in_range(client, before="1") and in_range(server.reported_version, "1"):
            message = f"{cannot}: it connects, but cannot read the collections of a 1.x server"
            return Problem("error", message, Cause.CLIENT_TOO_OLD)
        return None
    if "v1" not in server.api_versions:
        message = f"{cannot}: it needs API v1, and the server has only v2"
        return Problem("error", message, Cause.CLIENT_TOO_OLD)
    if in_range(client, _FIRST_TENANT_CLIENT):
        # These clients begin with this request. A 0.6.3 server has v1, yet fails on it.
        status = _ask(address, "/api/v1/tenants/default_tenant", deadline).status
        if status != HTTPStatus.OK and status not in _DENIED:
            message = f"{cannot}: the server answers its first request with HTTP {status}"
            is_older = "v2" not in server.api_versions
            cause = Cause.CLIENT_TOO_NEW if is_older else Cause.CLIENT_TOO_OLD
            return Problem("error", message, cause)
    return None
