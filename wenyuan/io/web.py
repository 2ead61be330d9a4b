"""Fetching an address that the user named: with time-outs, retries and a size limit."""

import time
from collections.abc import Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from wenyuan.io import progress
from wenyuan.io.credentials import without_secrets
from wenyuan.io.failures import ATTEMPTS, retried
from wenyuan.records.errors import InputError, PassingError

if TYPE_CHECKING:
    import httpx

_PASSING = frozenset((408, 429, 500, 502, 503, 504))
_LONGEST_PAUSE = 120
# A server that keeps trickling bytes is given this many time-outs in all.
_PATIENCE = 10


class RefusedError(InputError):
    """The server will not give this, now or later."""


class LaterError(InputError):
    """The server asks for a longer wait than a run can make."""


class Fetched(NamedTuple):
    content: bytes | None  # None: not modified
    headers: Mapping[str, str]


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


@cache
def _client() -> "httpx.Client":
    from importlib.metadata import version

    import httpx

    return httpx.Client(follow_redirects=True, headers={"User-Agent": f"Wenyuan/{version('wenyuan')}"})


def fetch(
    address: str,
    most_bytes: int,
    timeout: float = 30,
    headers: Mapping[str, str] | None = None,
    counted_as: str | None = None,
) -> Fetched:
    """With `counted_as`, the kilobytes are reported as progress under that name, and may take any time."""
    try:
        return retried(partial(_attempt, address, most_bytes, timeout, headers, counted_as))
    except PassingError as error:
        raise InputError(f"{error}, {ATTEMPTS} times") from None


def _attempt(
    address: str, most_bytes: int, timeout: float, headers: Mapping[str, str] | None, counted_as: str | None
) -> Fetched:
    import httpx

    try:
        with _client().stream("GET", address, headers=headers, timeout=timeout) as response:
            if response.status_code == httpx.codes.NOT_MODIFIED:
                return Fetched(None, response.headers)
            if response.is_success:
                deadline = time.monotonic() + _PATIENCE * timeout
                return Fetched(_body(response, most_bytes, deadline, counted_as), response.headers)
    except httpx.TimeoutException:
        raise PassingError(f"the server timed out after {timeout:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PassingError(without_secrets(f"the request failed ({error})")) from None
    cause = f"the server answered {response.status_code} {response.reason_phrase}"
    if response.status_code not in _PASSING:
        raise RefusedError(cause)
    failure = PassingError(cause)
    failure.pause = _asked_pause(response.headers.get("Retry-After", ""), cause)
    raise failure


def _asked_pause(retry_after: str, cause: str) -> float:
    """In seconds. The header holds those, or a date."""
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(retry_after)
    seconds = float(retry_after) if retry_after.isdecimal() else mktime_tz(date) - time.time() if date else 0
    if seconds > _LONGEST_PAUSE:
        moment = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(time.time() + min(seconds, 1e9) + 59))
        raise LaterError(f"{cause}, and asks to be left until {moment}: run again then, to go on from here")
    return max(0, seconds)


def _body(response: "httpx.Response", most_bytes: int, deadline: float, counted_as: str | None) -> bytes:
    body = bytearray()
    length = response.headers.get("Content-Length", "")
    declared = int(length) if length.isdecimal() else 0
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), declared) > most_bytes:
            raise InputError(f"the answer is larger than the limit of {most_bytes >> 20} MB")
        if counted_as:
            progress.report(counted_as, response.num_bytes_downloaded // 1000, declared // 1000 or None)
        elif time.monotonic() > deadline:
            raise InputError("the answer timed out before its end")
    return bytes(body)
