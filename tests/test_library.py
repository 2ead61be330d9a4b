"""The whole job in the app: from an empty archive to a downloaded edition, and behind a proxy."""

import io
import shutil
import subprocess
import zipfile
from contextlib import contextmanager

import docx
import httpx
import numpy as np
import pytest
from browsing import enter, needs_chromium, press, settled, tells
from conftest import COMMAND, SAMPLE_BOOK, free_port, sample, text_of, until, wenyuan
from leaves import png
from lxml import html
from PIL import Image
from playwright.sync_api import expect
from reviewing import Client, reviewing

from wenyuan.archive.corrections import Entry
from wenyuan.archive.store import Store
from wenyuan.review import sampling, uploads
from wenyuan.review.users import Users

RUN = 180_000  # milliseconds that a run may take


@contextmanager
def command_serving(archive, env):
    with subprocess.Popen([*COMMAND, "review", archive], stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server.stdout.readline().split()[2].rstrip("/")
        finally:
            server.terminate()


def uploaded(app, files, title="書", status=200):
    job = app.post("uploads", title=title)["id"]
    for path, content in files.items():
        assert app.http.put(f"/api/uploads/{job}", params={"path": path}, content=content).status_code == status
    return job


def job_of(app, job):
    return next(each for each in app.get("library")["jobs"] if each["id"] == job)


@needs_chromium
def test_from_an_empty_archive_to_a_delivered_edition(tmp_path, served, visit):
    first, *rest = (Image.fromarray(sample(number)[0]) for number in (1, 2))
    first.save(tmp_path / "鈔書.pdf", save_all=True, append_images=rest, quality=95)
    (tmp_path / "壞.pdf").write_bytes(b"%PDF-1.4 junk")
    with command_serving(tmp_path / "new", served) as address:
        page = visit(address, 0.05)
        page.locator("#files").set_input_files([tmp_path / "鈔書.pdf", tmp_path / "壞.pdf"])
        expect(page.locator(".job")).to_contain_text("壞.pdf: the PDF is empty, damaged", timeout=RUN)
        page.get_by_role("link", name="鈔書").click()
        page.get_by_label("author").fill("<無名氏>")
        page.get_by_text("Save the record").click()
        tells(page, "Saved")
        page.locator("nav").get_by_text("By page").click()
        page.locator(".text span").first.click()
        enter(page, "抄")
        page.locator("nav").get_by_text("Sample").click()
        for count in (1, 2):
            expect(settled(page).locator(".text span").first).to_be_visible()
            page.wait_for_timeout(600)
            page.locator(".text span").first.click() if count == 1 else None
            press(page, "Enter")
            expect(page.locator("#estimate")).to_contain_text(f"from {count} lines")
        page.goto(f"{address}/#book?book=鈔書")
        page.get_by_label("Format").select_option("docx")
        page.get_by_role("button", name="Export").click()
        with page.expect_download(timeout=RUN) as download:
            page.get_by_text("Download").click(timeout=RUN)
        document = docx.Document(download.value.path())
        assert document.core_properties.author == "<無名氏>" and "抄書小記" in document.paragraphs[2].text
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove").click()
        page.get_by_role("button", name="Restore").click(timeout=RUN)
        page.get_by_role("link", name="鈔書").click(timeout=RUN)
        page.get_by_text("Read again").click()
        expect(page.locator(".job").first).to_contain_text("reprocess: 鈔書done", timeout=RUN)
    moved = (tmp_path / "new").rename(tmp_path / "moved")
    assert text_of(moved, "0001").startswith("抄書")
    wenyuan("export", moved, "--format", "pdf", "--book", "鈔書", "--out", tmp_path / "out")
    wenyuan("report", moved, "--out", tmp_path / "report.html")
    report = html.parse(str(tmp_path / "report.html")).getroot().text_content()
    assert "1 errors in 2 lines" in report and "<無名氏>" in report and "the PDF is empty" in report


def test_a_restart_loses_no_upload_and_a_run_can_be_cancelled_while_others_proofread(archive, served, website):
    files = {f"卷一/{number}.png": png(number) for number in range(3)}
    with command_serving(archive, served) as address:
        app = Client(address)
        job, unfinished = uploaded(app, files), uploaded(app, {"a.png": png(4)}, "半")
        app.post(f"jobs/{job}/start")
        until(lambda: job_of(app, job)["state"] == "running")
    with command_serving(archive, served) as address:
        app = Client(address)
        until(lambda: Store(archive).is_busy("scans"))
        app.relabel(app.get("page", book="鈔書", name="page-1")["glyphs"][0] | {"book": "鈔書", "name": "page-1"}, "抄")
        until(lambda: job_of(app, job)["state"] == "done")
        assert job_of(app, unfinished)["state"] == "uploading"
        app.post(f"jobs/{unfinished}/start")
        until(lambda: Store(archive).is_busy("scans"))
        app.post(f"jobs/{unfinished}/cancel")
        refused = app.post("address", {"address": f"{website.url}/manifest.json?key=hunter2secret"})["id"]
        until(lambda: job_of(app, refused)["messages"])
        assert job_of(app, unfinished)["state"] == "cancelled" and "404" in job_of(app, refused)["messages"][0]
        assert website.requests[0].endswith("key=hunter2secret")
        assert {each["book"]: each["pages"] for each in app.get("library")["books"]}.items() >= {
            "卷一": 3,
            "鈔書": 4,
        }.items()
    assert not [file for file in (archive / "jobs").rglob("*.*") if b"hunter2" in file.read_bytes()]


def test_an_uploads_name_is_only_a_name_and_its_size_is_limited(archive, monkeypatch):
    names = [
        "../../a.pdf",
        "/etc/b.pdf",
        "C:\\x\\..\\c.pdf",
        "--workers=0.pdf",
        "con.pdf",
        ".hidden/d.png",
        "e.png",
        "長" * 200 + ".zip",
    ]
    with reviewing(archive) as app:
        job = uploaded(app, dict.fromkeys(names, b"x"))
        uploaded(app, {"archive.json": b"{}", "run.sh": b""}, status=400)
        monkeypatch.setattr(uploads, "LARGEST_FILE", 10)
        uploaded(app, {"large.pdf": b"x" * 11}, status=400)
    folder = archive / "uploads" / job
    written = {each.relative_to(folder).as_posix() for each in (archive / "uploads").rglob("*") if each.is_file()}
    assert len(written) == len(names) and not (archive / "a.pdf").exists()
    assert written > {"a.pdf", "etc/b.pdf", "C：＼x＼..＼c.pdf", "con_.pdf", "hidden/d.png", "書/e.png"}


def test_only_a_lead_adds_or_removes_books(archive):
    wenyuan("users", "add", archive, "甲", "--lead")
    assert wenyuan("users", "list", archive).stdout == "甲 (lead)\n"
    with reviewing(archive) as app:
        lead, member = (Client(app.url, token=Users(archive).add(name, name == "甲")) for name in "甲乙")
        job = uploaded(lead, {})
        for route in ("uploads", "address", "reread", "remove", "restore", f"jobs/{job}/dismiss"):
            member.post(route, status=403, title="a", book="鈔書", step=1)
        assert member.http.put(f"/api/uploads/{job}?path=a.pdf", content=b"x").status_code == 403
        export = member.post("export", book="鈔書", format="txt")["id"]
        until(lambda: job_of(member, export)["state"] == "done")
        packed = zipfile.ZipFile(io.BytesIO(member.http.get(f"/api/download/{export}").content))
        assert packed.read("鈔書/page-1.txt").decode() == text_of(archive)


def test_the_interval_holds_the_true_rate_even_where_errors_come_together():
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 40, 4000)
    errors = rng.binomial(lengths, rng.choice([0.005, 0.25], len(lengths), p=[0.9, 0.1]))
    held = 0
    for _ in range(300):
        drawn = rng.choice(len(lengths), 100, p=lengths / lengths.sum())
        estimate = sampling.estimate(
            [Entry(details={"glyphs": lengths[each], "errors": errors[each]}) for each in drawn]
        )
        held += estimate.low <= errors.sum() / lengths.sum() <= estimate.high
    assert 0.92 <= held / 300 <= 0.99


_NGINX = """daemon off; pid {folder}/pid; error_log {folder}/log; events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location /books/ {{ proxy_pass {app}/; client_max_body_size 4g; proxy_request_buffering off; }}
  }}
}}"""


@needs_chromium
@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_behind_nginx_under_a_sub_path(app, archive, tmp_path, visit):
    port, token = free_port(), Users(archive).add("甲")
    (tmp_path / "nginx.conf").write_text(_NGINX.format(folder=tmp_path, port=port, app=app.url))
    address = f"http://127.0.0.1:{port}/books"
    with subprocess.Popen(["nginx", "-c", tmp_path / "nginx.conf"]) as nginx:
        try:
            until((tmp_path / "pid").exists)
            assert httpx.get(f"{address}/api/search?query=之", trust_env=False).status_code == 401
            page = visit(f"{address}/login?token={token}#page")
            page.locator(".text span").first.click()
            enter(page, "抄")
            tells(page, "Saved")
            assert (
                page.locator(".whole img").evaluate("image => image.naturalWidth")
                == Image.open(SAMPLE_BOOK / "page-1.png").width
            )
            page.get_by_text("Sign out").click()
            expect(page.locator("body")).to_contain_text("Open your personal link")
        finally:
            nginx.terminate()
    assert text_of(archive).startswith("抄")
