"""Who is answered. Once an archive has users, or is served beyond loopback, only they are."""

import hashlib
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from wenyuan.review.users import User, Users

_LOGIN_SECONDS = 365 * 24 * 3600
_LOOPBACK = "127.0.0.1", "localhost", "::1"
_LOG_IN = "open your personal link to log in. If it no longer works, ask for a new one"
_LOG_IN_PAGE = (
    '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Wenyuan</title>'
    '<h1>文淵 Wenyuan</h1><p lang="zh-Hans">请打开你的个人链接登录。若链接已失效，请索取新的链接。</p>'
    '<p lang="zh-Hant">請開啟你的個人連結登入。若連結已失效，請索取新的連結。</p>'
    '<p lang="en">Open your personal link to log in. If it no longer works, ask for a new one.</p>'
)
_ANYONE = User("", is_lead=True)


class Gate:
    def __init__(self, archive: Path, is_public: bool) -> None:
        self._users = Users(archive)
        self._is_public = is_public
        # A browser keeps one cookie of a name for all the ports of a host.
        self._cookie = f"wenyuan-{hashlib.sha256(bytes(archive)).hexdigest()[:8]}"

    def answer(self, request: Request) -> Response | None:
        """For a request that goes no further. Any other gets its user."""
        needs_login = self._is_public or self._users.are_kept
        if not needs_login and urlsplit(f"//{request.headers.get('Host', '')}").hostname not in _LOOPBACK:
            return refusal(403, "under this name the app answers only users: run `wenyuan users add` first")
        if _is_from_another_site(request):
            return refusal(403, "only this app's own pages are answered")
        is_login = request.url.path == "/login"
        token = request.query_params.get("token", "") if is_login else request.cookies.get(self._cookie, "")
        user = self._users.owner(token) if needs_login or is_login else _ANYONE
        if user is None:
            return HTMLResponse(_LOG_IN_PAGE, 401) if request.url.path in ("/", "/login") else refusal(401, _LOG_IN)
        request.state.user = user
        if is_login:
            # The address is relative, so that it holds under a proxy's sub-path.
            welcome = RedirectResponse("./", 303)
            welcome.set_cookie(self._cookie, token, _LOGIN_SECONDS, secure=request.url.scheme == "https", httponly=True)
            return welcome
        if (request.method, request.url.path) == ("POST", "/api/logout"):
            farewell = JSONResponse({})
            farewell.delete_cookie(self._cookie)
            return farewell
        return None


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


def _is_from_another_site(request: Request) -> bool:
    """A proxy may hide the name under which the app is seen. But no other site's page can send a header of ours."""
    origin = request.headers.get("Origin")
    is_same = origin is None or urlsplit(origin).netloc == request.headers.get("Host")
    # A browser sends its origin for the app's own scripts too, which hold nothing of the archive.
    return not is_same and not request.url.path.endswith(".js") and request.headers.get("X-Requested-With") != "wenyuan"
