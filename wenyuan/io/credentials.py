"""An address's login and query string may be secrets, so neither is stored or shown. A query is known by a tag."""

import hashlib
import os
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from wenyuan.records.errors import InputError

_LOGIN = re.compile(r"(?<=://)([^\s/]*:[^\s/]*)@|(?<=http://)([^\s/]*)@|(?<=https://)([^\s/]*)@", re.IGNORECASE)
_WITH_QUERY = re.compile(r"(https?://[^\s?]*)\?(\S+?)(?=[)'\":;,]*(?:\s|$))", re.IGNORECASE)
_SHORTEST_KEY = 6
_VARIABLE = re.compile(r"(?<=\?)\$(WENYUAN_QUERY_\w+)$|(?<=://)\$(WENYUAN_LOGIN_\w+)(?=@)")


def without_secrets(text: str) -> str:
    """Each address in a text without its login, and with a tag for its query. So two feeds at one path still differ."""
    return _WITH_QUERY.sub(lambda found: _tagged(found[1], found[2]), _LOGIN.sub("", text))


def concealed(source: str) -> str:
    """A source that may be shown, and that `revealed` undoes in this process and its children."""
    if found := _LOGIN.search(source):
        login = found[0].removesuffix("@")
        if not login.startswith("$WENYUAN_LOGIN_"):
            name = f"WENYUAN_LOGIN_{_tag(source.replace(login, login.partition(':')[0]))}"
            os.environ[name] = login
            source = f"{source[: found.start()]}${name}@{source[found.end() :]}"
    address, _, query = source.partition("?")
    if query and address.lower().startswith(("http://", "https://")):
        name = _tagged(_LOGIN.sub("", address), query).partition("?$")[2]
        if f"${name}" != query:
            os.environ[name] = query
        return f"{address}?${name}"
    return source


def revealed(source: str) -> str:
    """A source with `$WENYUAN_QUERY_NAME` and `$WENYUAN_LOGIN_NAME` taken from the environment."""

    def value(found: re.Match) -> str:
        name = found[1] or found[2]
        if name not in os.environ:
            raise InputError(f"{without_secrets(source)} needs the environment variable {name}, which is not set")
        return os.environ[name]

    return _VARIABLE.sub(value, source)


def shown_address(address: str) -> str:
    """As `without_secrets`, for one whole address, which may hold blanks."""
    path, _, query = _LOGIN.sub("", address).partition("?")
    return _tagged(path, query) if query else path


def without_keys_of(address: str, text: str) -> str:
    """A private feed often repeats its key in the links of its entries. Other links keep their queries."""
    parts = urlsplit(address)
    keys = [parts.password, *(value for _, value in parse_qsl(parts.query) if len(value) >= _SHORTEST_KEY)]
    return without_secrets(text) if any(key and key in unquote(text) for key in keys) else text


def _tagged(address: str, query: str) -> str:
    is_tag = re.fullmatch(r"\$WENYUAN_QUERY_\w+", query)
    return f"{address}?{query}" if is_tag else f"{address}?$WENYUAN_QUERY_{_tag(f'{address}?{query}')}"


def _tag(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6].upper()
