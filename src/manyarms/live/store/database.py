"""One connection to SQLite or PostgreSQL, set up so that a commit is on disk."""

import os
import sqlite3
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from manyarms.live.store.url import label, parsed, without_password

PATIENCE = 30  # seconds that a worker waits for its turn
_NETWORK = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 15_000,  # milliseconds until a server that has vanished is given up
    "client_encoding": "utf8",
}
_inherited: list[Any] = []  # connections of a parent process, which closing would break


class Database:
    """Connects when it is needed, and again after a failure or a fork.

    Args:
        store: The URL.
        writes: Whether to write. A reader creates and changes nothing.

    Attributes:
        label: The URL without its user and password.
        is_sqlite: Whether it is SQLite, and not PostgreSQL.
        errors: The exceptions to hand to `failure`.
    """

    def __init__(self, store: str, writes: bool) -> None:
        self._url = url = parsed(store)
        self.label, self.is_sqlite = label(url), url.drivername == "sqlite"
        self._writes, self._pid = writes, os.getpid()
        self._connection: sql.Connection | None = None
        self._compiled: dict[Any, tuple[str, dict[str, Any]]] = {}
        options = _for_sqlite(url, writes) if self.is_sqlite else _for_postgresql(url, writes)
        try:
            self._engine = sql.create_engine(
                url, poolclass=sql.NullPool, pool_reset_on_return=None, **options
            )
        except ImportError as error:
            extra = 'pip install "manyarms[postgresql]"'
            raise ImportError(f"a PostgreSQL store needs psycopg: {extra}") from error
        self._driver = self._engine.dialect.loaded_dbapi
        self.errors: tuple[type[Exception], ...] = (SQLAlchemyError, self._driver.Error)

    @property
    def broken(self) -> bool:
        """Whether there is a connection, which the server has ended."""
        return self._connection is not None and getattr(self._raw, "broken", False)

    def begin(self) -> sql.Connection:
        """Begin a transaction. For a writer on SQLite, that waits until it is the only one."""
        if self._connection is None or self._pid != os.getpid():
            self.disconnect()
            self._connection = self._connect()
        if self.is_sqlite:
            self._cursor.execute("BEGIN IMMEDIATE" if self._writes else "BEGIN")
        return self._connection

    def run(self, statement: Any, **values: Any) -> list[Any]:
        """The rows of a `statement` that is run often, given its `values` by name.

        SQLAlchemy compiles it once and the driver runs it, since `Connection.execute` takes longer
        than the database does.
        """
        if statement not in self._compiled:
            compiled = statement.compile(dialect=self._engine.dialect)
            own = {name: bound.value for bound, name in compiled.bind_names.items()}
            self._compiled[statement] = str(compiled), own
        text, own = self._compiled[statement]
        self._cursor.execute(text, own | values)
        return list(self._cursor.fetchall()) if statement.is_select else []

    def commit(self) -> None:
        self._raw.commit()

    def roll_back(self) -> None:
        """Undo the transaction, if need be by disconnecting."""
        try:
            if self._connection is not None:
                self._raw.rollback()
        except self.errors:
            self.disconnect()

    def disconnect(self) -> None:
        """Close the connection, which rolls back whatever was not committed."""
        if self._connection is not None:
            self._connection = None
            self._close()

    def failure(self, error: BaseException) -> OSError:
        """Disconnect, and return the error to raise for the database's `error`."""
        self.disconnect()
        cause = error.orig if isinstance(error, DBAPIError) else error
        reason = without_password(str(cause).strip(), self._url).partition("\n")[0]
        if isinstance(cause, self._driver.OperationalError | self._driver.InterfaceError):
            return ConnectionError(f"the store {self.label} is not available: {reason}")
        return OSError(f"the store {self.label} cannot be used: {reason}")

    def share_file(self) -> None:
        """Turn on SQLite's write-ahead log, with which readers hold up no writer. It stays on."""
        deadline = time.monotonic() + PATIENCE
        while self.is_sqlite:
            try:
                self._cursor.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:  # here SQLite does not wait by itself
                busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _connect(self) -> sql.Connection:
        connection, self._pid = self._engine.connect(), os.getpid()
        self._close = weakref.finalize(self, _close, connection, self._pid, self.errors)
        raw: Any = connection.connection.driver_connection
        self._raw, self._cursor = raw, raw.cursor()
        if self.is_sqlite:
            self._cursor.execute("PRAGMA synchronous = FULL")
        elif self._writes:
            self._cursor.execute(
                f"SET lock_timeout = '{PATIENCE}s';"
                # A worker that freezes during its turn is cut off before the others give up.
                f"SET idle_in_transaction_session_timeout = '{PATIENCE * 2 // 3}s';"
                "SELECT set_config('synchronous_commit', 'on', false)"
                " WHERE current_setting('synchronous_commit') = 'off'"
            )
            self.commit()
        return connection


def _for_sqlite(url: sql.URL, writes: bool) -> dict[str, Any]:
    path = Path(url.database or "")
    if not (needed := path.parent if writes else path).exists():
        raise FileNotFoundError(f"there is no {needed}")
    # The driver must not begin transactions: it would do so too late, at the first write.
    driver = {"timeout": PATIENCE, "isolation_level": None, "check_same_thread": False}
    return {"connect_args": driver, "paramstyle": "named"}


def _for_postgresql(url: sql.URL, writes: bool) -> dict[str, Any]:
    network = {key: value for key, value in _NETWORK.items() if key not in url.query}
    # A writer must see what the worker before it committed; a reader, one moment.
    level = "READ COMMITTED" if writes else "REPEATABLE READ"
    return {"connect_args": network, "isolation_level": level}


def _close(connection: sql.Connection, pid: int, errors: tuple[type[Exception], ...]) -> None:
    if pid != os.getpid():
        _inherited.append(connection)
        return
    with suppress(*errors):
        connection.close()
