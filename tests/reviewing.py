"""The proofreading app, served in this process, and a client of its routes."""

import threading
from contextlib import contextmanager

import httpx

from wenyuan.review.server import ReviewServer
from wenyuan.search.index import Index


class Client:
    def __init__(self, url, tab="", token=None, verify=True):
        self.url = url
        self.http = httpx.Client(base_url=url, trust_env=False, timeout=120, headers={"X-Tab": tab}, verify=verify)
        if token:
            assert self.http.get("/login", params={"token": token}).status_code == 303

    def get(self, route, status=200, **query):
        return self._checked(self.http.get(f"/api/{route}", params=query), status)

    def post(self, route, body=None, status=200, **query):
        return self._checked(self.http.post(f"/api/{route}", json=body, params=query), status)

    def glyphs(self, page=0):
        return self.get("page", page=page)["glyphs"]

    def text(self, page=0):
        return "".join(glyph["char"] for glyph in self.glyphs(page))

    def relabel(self, glyph, char, status=200):
        edit = {"page": glyph["page"], "replaces": [glyph["box"]], "seen": [glyph["seen"]]}
        return self.post("correct", [edit | {"glyphs": [[char, glyph["box"]]] if char else []}], status)

    def change(self, action, page=0, status=200, **more):
        state = self.get("page", page=page)["state"]
        return self.post("page", {"page": page, "state": state, "action": action} | more, status)

    @staticmethod
    def _checked(response, status):
        assert response.status_code == status, response.text
        return response.json()


@contextmanager
def reviewing(archive, books=None, **options):
    server = ReviewServer(Index(archive, books), 0, **options)
    thread = threading.Thread(target=server.serve)
    thread.start()
    client = Client(server.url)
    client.server = server
    try:
        yield client
    finally:
        server.stop()
        thread.join()
