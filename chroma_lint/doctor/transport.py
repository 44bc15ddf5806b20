"""Sends GET requests to one address and nowhere else.

It uses http.client, which neither reads proxy settings nor follows redirects.
"""

import base64
import http.client
import json
import re
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from chroma_lint.errors import UserError

_LONGEST_BODY = 65_536  # the answers that doctor asks for are one short line
_CHROMA_PORT = 8000


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    prefix: str
    """The path in front of /api, for a server behind a gateway."""
    api_version: str | None
    """The version that the URL named, if it went on to /api/v1 or /api/v2."""
    credentials: str | None = field(repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}{self.prefix}"


@dataclass(frozen=True)
class Answer:
    status: int
    body: Any
    """Parsed JSON, or None."""


def parse_address(url: str) -> Address:
    # The URL is not quoted back: it may hold a password.
    refusal = UserError("--url must look like http://localhost:8000")
    url = url.strip()
    has_scheme = "://" in url
    try:
        parts = urlsplit(url if has_scheme else f"http://{url}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        path = quote(parts.path, safe="/%")
    except ValueError:
        raise refusal from None
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:%-]+", host):
        raise refusal
    # With a bare / ? or # in the password, the user name would be taken for the host.
    if "@" in parts.path + parts.query + parts.fragment:
        raise UserError("--url has an @ after its host; percent-encode the password")
    if port is None:
        port = {"http": 80, "https": 443}[parts.scheme] if has_scheme else _CHROMA_PORT
    api = re.search(r"/api/(v[12])(/.*)?$", path)
    credentials = f"{parts.username}:{parts.password or ''}" if parts.username else None
    return Address(
        scheme=parts.scheme,
        host=host,
        port=port,
        prefix=(path[: api.start()] if api else path).rstrip("/"),
        api_version=api[1] if api else None,
        credentials=credentials and unquote(credentials),
    )


def get(address: Address, path: str, deadline: float) -> Answer:
    """Raises OSError or HTTPException, and TimeoutError once time.monotonic() passes `deadline`."""
    # A socket's time-out covers neither name look-up nor a server that drips bytes, so the
    # request runs in a thread that can be left behind.
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    outcome: Future[Answer] = Future()

    def run() -> None:
        try:
            outcome.set_result(_request(address, path, seconds))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _request(address: Address, path: str, seconds: float) -> Answer:
    kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    headers = {"Accept": "application/json", "User-Agent": "chroma-lint"}
    if address.credentials:
        token = base64.b64encode(address.credentials.encode(errors="surrogateescape")).decode()
        headers["Authorization"] = f"Basic {token}"
    with closing(kind(address.host, address.port, timeout=seconds)) as connection:
        connection.request("GET", address.prefix + path, headers=headers)
        with connection.getresponse() as response:
            body = response.read(_LONGEST_BODY)
    try:
        return Answer(response.status, json.loads(body))
    except (ValueError, RecursionError):
        return Answer(response.status, None)
