"""A store's URL, and how to speak of it without its password."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

_FORMS = 'a store is "sqlite:///file.db" or "postgresql://user:password@host/database"'
_PASSWORD_WITH_AT = re.compile(r"[^/]*//[^:/]*:[^@]*@(?![^?]*\?(.*&)?(user|password)=[^&]*@).*@")


def parsed(store: Any) -> URL:
    """The URL to connect to. No error repeats what was given, which may hold a password."""
    try:
        url = make_url(store.strip() if isinstance(store, str) else store)
    except (ArgumentError, ValueError):
        url = None
    if url is None:
        raise ValueError(f"that is not the URL of a store: {_FORMS}")
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:") or url.host or url.query:
            raise ValueError(f"a SQLite store needs three slashes and a file's name: {_FORMS}")
        # Absolute, so that a worker which changes its folder still finds the same file.
        return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ValueError(f"only SQLite and PostgreSQL can be stores: {_FORMS}")
    # The rest of such a password would be taken for the host, and shown.
    if "@" in f"{url.host}{url.database}" or _PASSWORD_WITH_AT.match(str(store)):
        raise ValueError("write an @ in a store's password as %40")
    return url.set(drivername="postgresql+psycopg")


def label(url: URL) -> str:
    """What to call the store in messages and reports."""
    place = URL.create(url.get_backend_name(), host=url.host, port=url.port, database=url.database)
    return f"sqlite:///{url.database}" if place.drivername == "sqlite" else str(place)


def without_password(message: str, url: URL) -> str:
    """A driver's `message`, which may quote any part of the `url`."""
    given = [values for key, values in url.normalized_query.items() if "password" in key.lower()]
    for secret in filter(None, [url.password, *(value for values in given for value in values)]):
        spellings = f"{re.escape(secret)}|{re.escape(quote(secret, safe=''))}"
        message = re.sub(rf"(?<![^\W_])({spellings})(?![^\W_])", "***", message)
    return message
