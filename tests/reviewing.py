"""The app, served in this process, and a client of its routes."""

import threading
from contextlib import contextmanager

import httpx

from wenyuan.review.server import ReviewServer
from wenyuan.search.index import Index


def named(glyph):
    return {"book": glyph["book"], "name": glyph["name"]}


class Client:
    """It is for the first book's first page, unless another is named by its place."""

    def __init__(self, url, tab="", token=None, verify=True):
        self.url = url
        self.http = httpx.Client(base_url=url, trust_env=False, timeout=120, headers={"X-Tab": tab}, verify=verify)
        if token:
            assert self.http.get("/login", params={"token": token}).status_code == 303

    def get(self, route, status=200, **query):
        return self._checked(self.http.get(f"/api/{route}", params=query), status)

    def post(self, route, body=None, status=200, **query):
        return self._checked(self.http.post(f"/api/{route}", json=body, params=query), status)

    def named(self, page=0):
        return named(self.get("pages")["pages"][page])

    def page(self, page=0):
        return self.get("page", **self.named(page))

    def glyphs(self, page=0):
        shown = self.page(page)
        return [glyph | named(shown) for glyph in shown["glyphs"]]

    def text(self, page=0):
        return "".join(glyph["char"] for glyph in self.glyphs(page))

    def replace(self, glyphs, written, status=200, page=0, **more):
        """With no glyphs, this inserts."""
        shown = self.get("page", **named(glyphs[0])) if glyphs else self.page(page)
        edit = {"replaces": [each["box"] for each in glyphs], "seen": [each["seen"] for each in glyphs]}
        return self.post("correct", [named(shown) | edit | {"glyphs": written, "state": shown["state"]} | more], status)

    def relabel(self, glyph, char, status=200):
        return self.replace([glyph], [[char, glyph["box"]]] if char else [], status)

    def change(self, action, page=0, status=200, **more):
        shown = self.page(page)
        return self.post("page", named(shown) | {"state": shown["state"], "action": action} | more, status)

    def retrace(self, direction):
        """Whether there was a step."""
        step = self.get("step", direction=direction)["step"]
        return bool(step and self.post("step", direction=direction, id=step["id"]))

    def letters(self, page=0):
        return [each for passage in self.get("edition", **self.named(page))["passages"] for each in passage["letters"]]

    def decide(self, letter, field, value, page=0, status=200):
        decision = {"box": letter["box"], "field": field, "value": value, "was": letter["editing"][field]}
        return self.post("edition", self.named(page) | {"decisions": [decision]}, status)

    def label(self, label, page=0):
        was = self.get("edition", **self.named(page))["own_label"]
        return self.post("edition", self.named(page) | {"label": label, "label_was": was})

    @staticmethod
    def _checked(response, status):
        assert response.status_code == status, response.text
        return response.json()


@contextmanager
def reviewing(archive, books=None, port=0, **options):
    server = ReviewServer(Index(archive, books), port, **options)
    thread = threading.Thread(target=server.serve)
    thread.start()
    client = Client(server.url)
    client.server = server
    try:
        yield client
    finally:
        server.stop()
        thread.join()
