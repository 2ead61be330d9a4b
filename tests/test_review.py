import shutil
import ssl
import subprocess

import numpy as np
import pytest
from conftest import reprocess_here, text_of, wenyuan
from reviewing import Client, named, reviewing

from wenyuan.archive.corrections import Log
from wenyuan.archive.reader import Archive
from wenyuan.review.app import ROUTERS
from wenyuan.review.users import Users


@pytest.fixture
def app(archive):
    with reviewing(archive) as client:
        yield client


@pytest.fixture
def team(app, archive):
    return [Client(app.url, "tab", Users(archive).add(name)) for name in ("甲", "乙")]


def test_the_server_answers_only_its_own_pages(app, archive):
    inserted = {"replaces": [], "seen": [], "glyphs": [["甲", [1, 1, 9, 9]]], "state": app.page()["state"]}
    edit, http = [app.named() | inserted], app.http
    assert http.get("/api/progress", headers={"Host": "elsewhere.example"}).status_code == 403
    assert http.post("/api/correct", json=edit, headers={"Origin": "http://elsewhere.example"}).status_code == 403
    assert http.get("/%2e%2e/server.py").status_code == 404
    assert http.get("/picture?book=..&name=archive.json").status_code == 400
    assert not Log(archive).entries()
    assert app.post("correct", edit)["checked"] == 1
    assert "甲" in text_of(archive)


def test_an_edit_must_say_what_its_author_saw(app):
    box = app.glyphs()[0]["box"]
    assert "seen" in app.post("correct", [app.named() | {"replaces": [box], "glyphs": []}], 400)["error"]
    app.post("correct", [app.named() | {"replaces": [], "seen": [], "glyphs": [["甲", [1, 1, 9, 9]]]}], 409)


@pytest.mark.parametrize(
    "glyph",
    [
        '"甲", [9, 9, 1, 1]',
        '"甲", [1, 1, 1e999, 9]',
        '"蓋蓋", [1, 1, 9, 9]',
        '"ni", [1, 1, 9, 9]',
        '"\u3000", [1, 1, 9, 9]',
    ],
)
def test_a_bad_correction_is_refused_in_words(app, archive, glyph):
    on_page = f'"book": "鈔書", "name": "page-1", "state": "{app.page()["state"]}", "replaces": [], "seen": []'
    response = app.http.post("/api/correct", content=f'[{{{on_page}, "glyphs": [[{glyph}]]}}]')
    assert (response.status_code, "\n" in response.json()["error"], Log(archive).entries()) == (400, False, [])
    assert app.http.get("/picture?book=鈔書&name=page-1&box=0,0,1e999,5").status_code == 400


def test_a_stale_edit_is_refused_and_shows_the_newer_text(team, archive):
    first, second = team
    glyph = second.glyphs()[0]
    first.relabel(glyph, "抄")
    assert "抄" in second.relabel(glyph, "杪", 409)["error"]
    (entry,) = Log(archive).entries()
    assert (entry.author, entry.edits[0].saw, len(entry.edits[0].scan)) == ("甲", ["鈔"], 64)


def test_undo_and_redo_belong_to_their_author(team):
    first, second = team
    first.relabel(first.glyphs()[0], "抄")
    assert not second.retrace("undo")
    assert (first.retrace("undo"), second.retrace("redo"), first.text()[0]) == (True, False, "鈔")
    assert (first.retrace("redo"), first.text()[0]) == (True, "抄")
    second.relabel(second.glyphs()[0], "杪")
    assert "乙" in first.get("step", 409, direction="undo")["error"]


def test_glyphs_are_not_merged_across_the_end_of_a_column(app):
    glyphs = app.glyphs()[5:7]
    assert "one column" in app.replace(glyphs, [["合", glyphs[0]["box"]]], 400)["error"]


def test_people_get_different_doubts_and_their_own_pages(team):
    def offered(client):
        return {(glyph["name"], *glyph["box"]) for glyph in client.get("doubts", most=12)["glyphs"]}

    first, second = team
    assert not offered(first) & offered(second)
    first.post("take", {"book": "鈔書", "first": "page-2", "last": "page-3"})
    assert "甲" in second.post("take", {"book": "鈔書"}, 409)["error"]
    assert {name for name, *_ in offered(first)} <= {"page-2", "page-3"}
    assert {name for name, *_ in offered(second)} <= {"page-1", "page-4"}
    first.post("release", id=first.get("team")["taken"][0]["id"])
    second.post("take", {"book": "鈔書"})
    assert not offered(first)


def test_a_page_is_checked_by_one_and_confirmed_by_another(team):
    first, second = team
    assert first.get("progress")["checked"] == 0 < first.get("progress")["expected_right"]
    second.change("confirm", status=400)
    assert first.change("check")["checked"] == len(first.glyphs())
    first.change("confirm", status=400)
    assert second.change("confirm")["pages_confirmed"] == 1
    people = {each["name"]: (each["pages_checked"], each["pages_confirmed"]) for each in first.get("team")["people"]}
    assert people == {"甲": (1, 0), "乙": (0, 1)}
    assert [page["name"] for page in first.get("pages", order="worst")["pages"]].count("page-1") == 0
    assert first.relabel(first.glyphs()[0], "抄")["pages_confirmed"] == 0


def test_a_confirmation_is_not_undone_by_another_and_nobody_confirms_their_own_change(team):
    first, second = team
    first.change("check")
    second.change("confirm")
    assert "乙 has since confirmed" in first.get("step", 409, direction="undo")["error"]
    assert second.retrace("undo") and second.page()["confirmed_by"] is None
    second.relabel(second.glyphs()[0], "抄")
    second.change("confirm", status=400)
    assert first.change("confirm")["pages_confirmed"] == 1


def test_a_glyph_in_a_notes_empty_half_is_read_after_the_other_half(app, archive):
    note = [each for each in app.glyphs(3) if each["half"]][:10]
    app.post(
        "correct",
        [named(each) | {"replaces": [each["box"]], "seen": [each["seen"]], "glyphs": []} for each in note[5:]],
    )
    app.replace([], [["乙", note[6]["box"]]], page=3)
    app.replace([], [["甲", note[5]["box"]]], page=3)
    assert "近水則生蟲甲乙不可" in text_of(archive, "page-4")
    boxes = [each["box"] for each in app.glyphs(3) if each["half"] and each["line"] == note[0]["line"]]
    for role in ("body", "note"):
        app.change("role", 3, boxes=boxes, role=role)
    reprocess_here(archive, from_scans=True)
    assert "近水則生蟲甲乙不可" in text_of(archive, "page-4")


def test_a_region_is_read_in_its_direction_and_takes_its_place(app, archive):
    lines, own = text_of(archive).split(), [each for each in app.glyphs() if each["line"] == 1]
    app.post(
        "correct", [named(each) | {"replaces": [each["box"]], "seen": [each["seen"]], "glyphs": []} for each in own]
    )
    boxes = np.array([each["box"] for each in own])
    region = [*(boxes[:, :2].min(0) - 4).tolist(), *(boxes[:, 2:].max(0) + 4).tolist()]
    app.change("region", boxes=[region], direction="vertical", place=0)
    reprocess_here(archive, from_scans=True)
    assert text_of(archive).split() == [lines[1], lines[0], *lines[2:]]
    assert app.get("progress")["checked"] == 0
    assert "no writing" in app.change("region", status=400, boxes=[[2, 2, 30, 30]])["error"]


def test_roles_and_columns(app, archive):
    glyphs, lines = app.glyphs(), text_of(archive).split()
    app.change("move", boxes=[glyphs[0]["box"]])
    assert text_of(archive).split()[:2] == lines[1::-1]
    app.change("role", boxes=[glyph["box"] for glyph in glyphs[:6]], role="margin")
    assert text_of(archive).split() == lines[1:]
    note = [glyph for glyph in glyphs if glyph["half"]][:12]
    boxes = [glyph["box"] for glyph in note if glyph["line"] == note[0]["line"]]
    app.change("role", boxes=boxes, role="body")
    assert text_of(archive).split() != lines[1:]
    app.change("role", boxes=boxes, role="note")
    left, top, right, _ = glyphs[0]["box"]
    app.change("add", glyphs=[["補", [left, top + 90, right, top + 150]]])
    reprocess_here(archive, from_scans=True)
    assert text_of(archive).split() == ["補", *lines[1:]]


def test_a_page_is_turned_and_read_again_and_stays_so(app, archive):
    text = app.text()
    app.change("turn", step=2)
    reprocess_here(archive, from_scans=True)
    assert Archive(archive).table("pages").forced_turns.tolist()[0] == 2
    assert app.text() != text
    app.change("turn", step=2 if app.page()["turns"] else 0)
    assert app.text() == text


def test_a_missing_scan_is_named(shelved):
    archive, book = shelved
    (book / "page-1.png").unlink()
    with reviewing(archive) as app:
        assert "page-1.png cannot be shown" in app.http.get("/picture?book=鈔書&name=page-1").json()["error"]


@pytest.mark.parametrize("host", [None, "127.0.0.1"])
def test_with_users_nothing_is_given_or_changed_without_a_login(archive, host):
    assert "users add" in wenyuan("review", archive, "--host", "127.0.0.1", code=2).stderr
    token = wenyuan("users", "add", archive, "甲").stdout.strip().partition("token=")[2]
    assert token not in (archive / "users.json").read_text("utf-8")
    assert wenyuan("users", "list", archive).stdout == "甲\n"
    routes = [(min(route.methods), route.path) for router in ROUTERS for route in router.routes]
    with reviewing(archive, host=host) as stranger:
        member = Client(stranger.url, token=token)
        assert member.get("session")["user"] == "甲"
        wenyuan("users", "remove", archive, "甲")
        for method, path in (*routes, ("GET", "/"), ("GET", "/app.js"), ("GET", f"/login?token={token}")):
            assert [each.http.request(method, path).status_code for each in (stranger, member)] == [401, 401]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls(archive, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    token = Users(archive).add("甲")
    with reviewing(archive, host="127.0.0.1", tls=(certificate, key)) as app:
        member = Client(app.url, token=token, verify=ssl.create_default_context(cafile=certificate))
        assert member.get("progress")["pages"] == 4
        assert [cookie.secure for cookie in member.http.cookies.jar] == [True]
