import io
import json
import re
from email.utils import formatdate

import numpy as np
import pytest
from conftest import sample, shared
from PIL import Image

from wenyuan.edition.record import read_record
from wenyuan.io import web
from wenyuan.pipeline.estimate import estimate
from wenyuan.pipeline.jobs import Readers
from wenyuan.scans import iiif
from wenyuan.scans.images import load_scan
from wenyuan.scans.sources import find_books

IMAGE = Image.fromarray(sample(1)[0][80:500, 600:960])


def encoded(image=IMAGE, format="PNG"):
    file = io.BytesIO()
    image.save(file, format)
    return file.getvalue()


class ImageServer(dict):
    """Routes, and beside them an Image API for each version. `capped` gives no more than 200 pixels a side."""

    def get(self, path, missing):
        return self[path] if path in self else lambda _: self.answer(path)

    def answer(self, path):
        if path.startswith("/img/"):
            return 200, {}, encoded()
        if path.endswith("info.json"):
            info = {"width": 360, "height": 420, "profile": ["level1", {"maxWidth": 200}], "tiles": [{"width": 200}]}
            return 200, {}, json.dumps(info).encode()
        _, service, _, region, size, rotation, name = path.split("/")
        left, top, width, height = (0, 0, 360, 420) if region == "full" else map(int, region.split(","))
        wrong_size = size == ("full" if service == "three" else "max")
        if wrong_size or name.startswith("native") != (service == "one") or (service == "capped" and width > 200):
            return 403, {}, b""
        return 200, {}, encoded(IMAGE.crop((left, top, left + width, top + height)).rotate(-int(rotation), expand=True))


@pytest.fixture
def library(website, monkeypatch, tmp_path):
    """Serves a manifest, and gives the books that it names and what failed."""
    monkeypatch.setattr(web.time, "sleep", lambda _: None)
    website.routes = ImageServer()

    def serve(path, document):
        text = document if isinstance(document, str) else json.dumps(document)
        website.routes[path] = lambda _: (200, {}, re.sub(r"http://127.0.0.1:4401|@@", website.url, text).encode())

    def download(document, **others):
        for path, each in {"manifest": document, **others}.items():
            serve(f"/{path}", each)
        folders, failures = iiif.download_sources([f"{website.url}/manifest"], tmp_path)
        return list(find_books(folders)), failures

    return download


def manifest(body, label="書", **more):
    canvas = {"id": "@@/canvas", "label": {"none": ["卷一 3a"]}, "items": [{"items": [{"body": body}]}]}
    return {"type": "Manifest", "label": {"none": [label]}, "items": [canvas]} | more


def test_canvases_that_come_and_go_move_their_images(library, website):
    def book_of(names):
        canvases = [manifest({"id": f"@@/{name}.png"})["items"][0] | {"id": f"@@/{name}"} for name in names]
        (book,), failures = library(manifest({}) | {"items": canvases})
        assert failures == []
        return [width for _, width in sizes(book)]

    for name, width in {"a": 10, "b": 20, "c": 30}.items():
        website.routes[f"/{name}.png"] = lambda _, width=width: (200, {}, encoded(IMAGE.resize((width, 9))))
    assert [book_of(names) for names in ("ac", "abc", "cb", "abc")] == [[10, 30], [10, 20, 30], [30, 20], [10, 20, 30]]
    assert sorted(path for path in website.requests if path.endswith(".png")) == ["/a.png", "/b.png", "/c.png"]


def sizes(book):
    return [load_scan(scan).shape[:2] for scan in book.scans]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("v2-crop", [(40, 15)] * 2),
        ("v2-specific", [(40, 15)]),
        ("v2-nil", [(420, 360)] * 2),
        *((name, [(420, 360)]) for name in ("v2-image1", "v2-image3", "v3-auth-first")),
    ],
)
def test_each_form_of_manifest(library, name, expected):
    (book,), failures = library(shared(f"manifests/{name}.json").read_text("utf-8"))
    assert (sizes(book), failures) == (expected, [])


def test_a_capped_image_is_put_together_from_its_tiles(library):
    (book,), failures = library(manifest({"id": "@@/img/small", "service": {"@id": "@@/capped/p"}}))
    assert not failures and np.abs(load_scan(book.scans[0]) - np.asarray(IMAGE, float)).mean() < 1


def test_a_part_is_cut_and_turned_with_or_without_a_service(library):
    selector = {"type": "ImageApiSelector", "region": "0,0,100,50", "rotation": "90"}
    served = {"id": "@@/img/a", "service": [{"id": "@@/three/p", "type": "ImageService3"}]}
    members = {
        name: manifest({"source": source, "selector": selector}, name)
        for name, source in (("a", served), ("b", {"id": "@@/img/a"}))
    }
    second = {"@type": "sc:Collection", "manifests": [{"@id": "@@/b"}], "next": "@@/first"}
    first = {"@type": "sc:Collection", "manifests": [{"@id": "@@/a"}], "next": "@@/second"}
    books, failures = library({"@type": "sc:Collection", "first": "@@/first"}, first=first, second=second, **members)
    assert ([(book.name, sizes(book)) for book in books], failures) == ([("a", [(100, 50)]), ("b", [(100, 50)])], [])


def test_titles_labels_and_the_record(library, tmp_path):
    author = {"label": {"en": ["Author"]}, "value": {"en": ["Huang Kan"], "zh": ["皇侃"]}}
    (book,), _ = library(manifest({"id": "@@/img/a"}, "Rare book " * 9 + "v. 12", metadata=[author]))
    record = read_record(tmp_path, book.name, book.origin)
    assert book.name.endswith("v. 12") and (record.author, record.labels) == ("皇侃", {"0001": "卷一 3a"})


@pytest.mark.parametrize("wait", ["3600", formatdate(4e9, usegmt=True)])
def test_a_long_retry_after_stops_the_run_and_says_when_to_return(library, website, wait):
    website.routes["/busy"] = lambda _: (429, {"Retry-After": wait}, b"")
    _, failures = library(manifest({"id": "@@/busy"}))
    assert "asks to be left until" in failures[0][1] and website.requests.count("/busy") == 1


@pytest.mark.parametrize("version", [2, 3])
def test_iiif_is_retried_and_resumed(tmp_path, website, monkeypatch, version):
    monkeypatch.setattr(web.time, "sleep", lambda _: None)
    url, size = website.url, {2: "full", 3: "max"}[version]
    if version == 2:
        images = [{"@id": f"{url}/small", "service": {"@id": f"{url}/one"}}, {"@id": f"{url}/two"}]
        manifest = {
            "label": "../鈔書",
            "sequences": [{"canvases": [{"images": [{"resource": each}]} for each in images]}],
        }
    else:
        images = [
            {"id": f"{url}/small", "service": [{"id": f"{url}/one", "type": "ImageService3"}]},
            {"id": f"{url}/two"},
        ]
        manifest = {
            "label": {"zh": ["../鈔書"]},
            "items": [{"items": [{"items": [{"body": each}]}]} for each in images],
        }
    answers = iter([(429, {"Retry-After": 1}, b""), (200, {}, encoded(format="JPEG"))])
    website.routes |= {
        "/manifest": lambda _: (200, {}, json.dumps(manifest).encode()),
        f"/one/full/{size}/0/default.jpg": lambda _: next(answers),
    }
    _, failures = iiif.download_sources([f"{url}/manifest"], tmp_path)
    assert ["404" in cause for _, cause in failures] == [True]
    website.routes["/two"] = lambda _: (200, {}, encoded())
    website.requests.clear()
    folders, failures = iiif.download_sources([f"{url}/manifest"], tmp_path)
    assert (website.requests, failures) == (["/manifest", "/two"], [])
    assert [(book.name, [scan.file for scan in book.scans]) for book in find_books(folders)] == [
        ("鈔書", ["0001.jpg", "0002.png"])
    ]


def test_an_estimate_samples_a_manifest(library, website):
    library(manifest({"id": "@@/img/1.png", "type": "Image"}))
    found = estimate([f"{website.url}/manifest"], Readers("classical"), 1)
    assert (found.books, found.pages, found.unreadable) == (1, 1, 0)
    assert found.characters > 0
