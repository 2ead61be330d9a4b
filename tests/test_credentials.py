"""The key and password of a feed or a store reach its server, and nothing else."""

import base64
import os
from urllib.parse import urlsplit

import fsspec
import pandas as pd
import pyarrow as pa
import pytest
from conftest import SAMPLE_BOOK, digitize_here, wenyuan
from fsspec.implementations.local import LocalFileSystem
from test_corpus import ingest

from wenyuan.archive.reader import Archive
from wenyuan.archive.store import Store
from wenyuan.archive.tables import encode_table
from wenyuan.export.formats import export
from wenyuan.io.credentials import concealed, revealed, without_secrets

SECRETS = "sesame77", "hunter22"


@pytest.fixture
def feed(website):
    entry = "<item><guid>http://example.org/1?key=sesame77</guid><link>http://example.org/1?key=sesame77</link>"
    body = f'<rss version="2.0"><channel>{entry}<description>今天天气很好</description></item></channel></rss>'.encode()
    login = "Basic " + base64.b64encode(b"li:hunter22").decode()
    website.routes["/feed?key=sesame77"] = lambda asked: (
        200 if asked.headers["Authorization"] == login else 401,
        {},
        body,
    )
    return website.url.replace("//", "//li:hunter22@") + "/feed?key=sesame77"


def assert_no_secret(*texts):
    assert not [secret for secret in SECRETS for text in texts if secret in str(text)]


def stored(archive):
    return [pd.read_parquet(archive / table).to_csv() for table in ("documents", "sources")]


@pytest.mark.parametrize(
    "source", ["https://li:p@ss@example.org/a?key=1&b=2", "http://token@example.org/", "sftp://li:pw@host/scans"]
)
def test_what_is_concealed_is_revealed(source, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    shown = concealed(source)
    assert not any(secret in shown for secret in ("p@ss", "key=1", "token", "pw"))
    assert concealed(shown) == shown
    assert revealed(shown) == source


def test_two_feeds_at_one_path_are_told_apart():
    first, second = (without_secrets(f"failed: https://example.org/feed?key={key}: 404") for key in SECRETS)
    assert first != second
    assert first.endswith(": 404")
    assert_no_secret(first, second)


def test_no_secret_is_stored_printed_exported_or_on_the_dashboard(tmp_path, feed, served, prefect):
    failing = feed.replace("key=", "other=")
    result = wenyuan("corpus", "ingest", feed, failing, "--archive", tmp_path / "out", env=served, code=3)
    wenyuan("corpus", "export", tmp_path / "out", "--out", tmp_path / "out.jsonl")
    exported = (tmp_path / "out.jsonl").read_text("utf-8")
    assert "今天天气很好" in exported
    assert "/feed?$WENYUAN_QUERY_" in result.stderr
    dashboard = (prefect(f"/{name}/filter") for name in ("flow_runs", "artifacts", "logs"))
    assert_no_secret(result.stdout, result.stderr, exported, *stored(tmp_path / "out"), *dashboard)


def test_an_archive_that_holds_secrets_is_cleaned_and_doubles_nothing(tmp_path, feed):
    ingest(tmp_path / "out", feed)
    store, link = Store(tmp_path / "out"), "http://example.org/1?key=sesame77"
    as_released = {"source": feed, "id": link, "extra": f'{{"link": "{link}"}}', "key": 1}
    with store.writing("corpus") as writer:
        for table, part in (("documents", "000001"), ("sources", "sources")):
            rows = store.read(table, part)
            old = [{name: as_released.get(name, value) for name, value in row.items()} for row in rows.to_pylist()]
            writer.stage({f"{table}/{part}.parquet": encode_table(pa.Table.from_pylist(old, rows.schema))})
        writer.commit()
    assert_no_secret(store.read("documents", "000001")["source"])
    assert ingest(tmp_path / "out", feed).new == 0
    assert_no_secret(*stored(tmp_path / "out"))


class LockedStore(LocalFileSystem):
    """This machine's files, behind a password as those of FTP are."""

    protocol = "locked"

    @classmethod
    def _strip_protocol(cls, path):
        return urlsplit(path).path

    @staticmethod
    def _get_kwargs_from_urls(path):
        assert urlsplit(path).password == "hunter22"
        return {}


def test_the_password_of_a_store_is_not_kept_with_its_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    fsspec.register_implementation("locked", LockedStore, clobber=True)
    source = f"locked://li:hunter22@store{SAMPLE_BOOK.as_posix()}"
    assert digitize_here(tmp_path / "out", source).pages_read == 4
    assert digitize_here(tmp_path / "out", source).up_to_date == 4
    assert_no_secret(pd.read_parquet(tmp_path / "out" / "pages").to_csv())
    assert_no_secret(*(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()))
    monkeypatch.undo()
    export(Archive(tmp_path / "out"), "txt", tmp_path / "text")
    assert len(list((tmp_path / "text").rglob("page-*.txt"))) == 4
