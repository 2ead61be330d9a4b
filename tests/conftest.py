import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from lxml import etree
from PIL import Image

from wenyuan.runtime.threads import ONE_THREAD

pytest_plugins = ["browsing"]
ROOT = Path(__file__).parents[1]
SAMPLE_BOOK = ROOT / "data" / "sample-book"
SAMPLE_CORPUS = ROOT / "data" / "sample-corpus" / "news.jsonl"
COMMAND = [sys.executable, "-m", "wenyuan"]

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
os.environ.update(ONE_THREAD)
# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The faults take longest, so they begin first."""
    items.sort(key=lambda item: item.path.name != "test_faults.py")


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the evaluation data {name} is not in ../shared")
    return path


@cache
def schema(name):
    folder = shared("schemas")

    class Local(etree.Resolver):
        def resolve(self, url, identifier, context):
            return self.resolve_filename(str(folder / url.rsplit("/", 1)[-1]), context)

    parser = etree.XMLParser()
    parser.resolvers.add(Local())
    return etree.XMLSchema(etree.parse(folder / name, parser))


def sample(number):
    """A page of the sample book as grey pixels, and its text."""
    image = np.asarray(Image.open(SAMPLE_BOOK / f"page-{number}.png").convert("L"))
    return image, (SAMPLE_BOOK / f"page-{number}.gt.txt").read_text("utf-8")


TRUTH = "".join(sample(number)[1] for number in range(1, 5)).replace("\n", "")


def text_of(archive, page="page-1"):
    from wenyuan.archive.reader import Archive

    return Archive(archive).reading("鈔書", page).page.text


@pytest.fixture
def archive(sample_archive, tmp_path):
    """A copy of the sample archive, which a test may change."""
    return shutil.copytree(sample_archive, tmp_path / "archive", ignore=shutil.ignore_patterns("index"))


@pytest.fixture
def shelved(tmp_path):
    """An archive of the sample book, and the folder of its scans. A test may change both."""
    book = shutil.copytree(SAMPLE_BOOK, tmp_path / "鈔書")
    digitize_here(tmp_path / "shelved", book)
    return tmp_path / "shelved", book


def until(condition, seconds=120):
    """The first true result of asking again and again."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wenyuan(*arguments, env=None, code=0):
    """Run the command as a user would, and check its exit code."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], env=env, capture_output=True, encoding="utf-8", timeout=400
    )
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    assert "UserWarning" not in result.stderr, result.stderr
    return result


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """An environment in which commands start a Prefect server of their own."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return plain | {"PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")), "WENYUAN_PORT": str(free_port())}


@pytest.fixture(scope="session")
def served(home):
    """That environment while its server is kept up, as `wenyuan dashboard` does."""
    with subprocess.Popen([*COMMAND, "dashboard"], env=home, stderr=subprocess.PIPE, encoding="utf-8") as dashboard:
        assert dashboard.stderr.readline() == f"Dashboard: http://127.0.0.1:{home['WENYUAN_PORT']}\n"
        yield home
        dashboard.terminate()


@pytest.fixture(scope="session")
def prefect(served):
    """Posts a query to the server's API."""
    import httpx

    def post(path, **query):
        def answered():
            # The server answers 503 while its database is locked. Prefect's own client then asks again too.
            answer = client.post(path, json=query)
            return None if answer.status_code == 503 else answer

        return until(answered).raise_for_status().json()

    with httpx.Client(base_url=f"http://127.0.0.1:{served['WENYUAN_PORT']}/api", trust_env=False, timeout=60) as client:
        yield post


@pytest.fixture(scope="session")
def sample_archive(tmp_path_factory):
    """The sample book, digitized in this process. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("sample")
    shutil.copytree(SAMPLE_BOOK, folder / "鈔書")
    digitize_here(folder / "archive", folder / "鈔書")
    return folder / "archive"


@contextmanager
def running(archive, model=None, **options):
    """A run as the flows make it, but in this process."""
    from wenyuan.archive.store import Store
    from wenyuan.pipeline.runs import Run

    store = Store.create(archive)
    with store.writing("scans") as writer:
        yield Run(store, writer, model and str(model), **options)


def digitize_here(archive, *sources, model="classical", second_reader=None, **options):
    with running(archive, model, second_reader=second_reader) as run:
        return run.digitize(list(map(str, sources)), **options)


def reprocess_here(archive, model=None, second_reader=None, **selected):
    from wenyuan.pipeline.reprocessing import Selection

    with running(archive, model, second_reader=second_reader) as run:
        return run.reprocess(Selection(**selected))


def restore_here(archive, step=None):
    from wenyuan.pipeline.undoing import restore

    with running(archive) as run:
        return restore(run.store, run.writer, step)


def remove_here(archive, book, *pages):
    from wenyuan.pipeline.undoing import remove

    with running(archive) as run:
        return remove(run.store, run.writer, book, pages)


@pytest.fixture
def website():
    """A loopback server. `routes` maps a path to a function from the request to (status, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            status, headers, body = server.routes.get(self.path, lambda _: (404, {}, b""))(self)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.routes, server.requests, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
