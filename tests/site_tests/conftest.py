"""One build of the site, served under a sub-path, and one browser."""

import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from chroma_lint.kb.loading import load_records, record_files
from tests.site_tests import awkward
from tests.site_tests.pages import SITE, SUB_PATH

# For the tests that call the generator's parts. `site` itself is a name of the standard library.
sys.path.append(str(SITE))

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def records_folder(tmp_path_factory):
    """The shipped records, an awkward one and a draft."""
    folder = tmp_path_factory.mktemp("records")
    for path in record_files():
        shutil.copy(path, folder)
    draft = {**awkward.record(), "slug": "a-draft", "status": "unverified"}
    for data in (awkward.record(), draft):
        (folder / f"{data['slug']}.json").write_text(json.dumps(data))
    return folder


@pytest.fixture(scope="session")
def records(records_folder):
    loaded = load_records(records_folder)
    return {slug: record for slug, record in loaded.items() if record.status == "published"}


@pytest.fixture(scope="session")
def built(tmp_path_factory, records_folder):
    session = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:  # the workers share one build
        session = session.parent
    output, done = session / "www" / SUB_PATH, session / "site-built"
    options = ["--output", output, "--records", records_folder]
    options += ["--site-url", f"http://127.0.0.1/{SUB_PATH}"]
    with FileLock(session / "site.lock"):
        if not done.exists():
            run = subprocess.run([sys.executable, SITE / "build.py", *options], capture_output=True)
            assert run.returncode == 0, run.stderr.decode()
            done.touch()
    return output


@pytest.fixture(scope="session")
def address(built):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=built.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH}/"
        server.shutdown()


# Not for the session: while Playwright runs, it holds the event loop that async tests need.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the browser tests need chromium on PATH: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture
def searching_page(browser, address):
    """A tab. A script error, a missing file or a request that leaves the site fails the test."""
    context = browser.new_context(
        base_url=address,
        viewport={"width": 1280, "height": 720},
        permissions=["clipboard-read", "clipboard-write"],
    )
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    context.on("response", lambda answer: answer.status < 400 or faults.append(answer.url))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def page(searching_page):
    """With nothing in the theme's search index, which every page would take seconds to build."""
    config = {"lang": ["en"], "separator": " ", "pipeline": [], "fields": {"text": {"boost": 1}}}
    empty = {"config": config, "docs": []}
    searching_page.route("**/search_index.json", lambda route: route.fulfill(json=empty))
    return searching_page
