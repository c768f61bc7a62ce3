"""One connection to SQLite or PostgreSQL, set up so that a commit is on disk."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError, SQLAlchemyError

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
    """

    _connection: sql.Connection | None = None

    def __init__(self, store: str, writes: bool) -> None:
        self._url = url = parsed(store)
        self.label, self.is_sqlite = label(url), url.drivername == "sqlite"
        self._writes, self._pid = writes, os.getpid()
        options: dict[str, Any]
        if self.is_sqlite:
            path = Path(url.database or "")
            if not (path.parent if writes else path).exists():
                raise FileNotFoundError(f"there is no {path.parent if writes else path}")
            # The driver must not begin transactions: it would do so too late, at the first write.
            driver = {"timeout": PATIENCE, "isolation_level": None, "check_same_thread": False}
            options = {"connect_args": driver}
        else:
            network = {key: value for key, value in _NETWORK.items() if key not in url.query}
            # A writer must see what the worker before it committed; a reader, one moment.
            level = "READ COMMITTED" if writes else "REPEATABLE READ"
            options = {"connect_args": network, "isolation_level": level}
        try:
            self._engine = sql.create_engine(url, poolclass=sql.NullPool, **options)
        except ImportError as error:
            extra = 'pip install "manyarms[postgresql]"'
            raise ImportError(f"a PostgreSQL store needs psycopg: {extra}") from error

    @property
    def connected(self) -> bool:
        return self._connection is not None and self._pid == os.getpid()

    def begin(self) -> sql.Connection:
        """Begin a transaction. For a writer on SQLite, that waits until it is the only one."""
        if self._connection is None or self._pid != os.getpid():
            self.disconnect()
            self._connection = self._engine.connect()
            self._set_up(self._connection)
        if self.is_sqlite:
            self._connection.exec_driver_sql("BEGIN IMMEDIATE" if self._writes else "BEGIN")
        return self._connection

    def roll_back(self) -> None:
        """Undo the transaction, if need be by disconnecting."""
        try:
            if self._connection is not None:
                self._connection.rollback()
        except SQLAlchemyError:
            self.disconnect()

    def disconnect(self) -> None:
        """Close the connection, which rolls back whatever was not committed."""
        connection, self._connection = self._connection, None
        if connection is not None and self._pid != os.getpid():
            _inherited.append(connection)
        elif connection is not None:
            with suppress(SQLAlchemyError):
                connection.close()
        self._pid = os.getpid()

    __del__ = disconnect

    def failure(self, error: Exception) -> OSError:
        """Disconnect, and return the error to raise for the database's `error`."""
        self.disconnect()
        cause = error.orig if isinstance(error, DBAPIError) else error
        reason = without_password(str(cause).strip(), self._url).partition("\n")[0]
        if isinstance(error, OperationalError | InterfaceError):
            return ConnectionError(f"the store {self.label} is not available: {reason}")
        return OSError(f"the store {self.label} cannot be used: {reason}")

    def share_file(self) -> None:
        """Turn on SQLite's write-ahead log, with which readers hold up no writer. It stays on."""
        deadline = time.monotonic() + PATIENCE
        while self.is_sqlite and self._connection is not None:
            try:
                self._connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
                return
            except OperationalError as error:  # here SQLite does not wait for a lock by itself
                busy = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _set_up(self, connection: sql.Connection) -> None:
        if self.is_sqlite:
            settings = ["PRAGMA synchronous = FULL"]
        elif self._writes:
            settings = [
                f"SET lock_timeout = '{PATIENCE}s'",
                # A worker that freezes during its turn is cut off before the others give up.
                f"SET idle_in_transaction_session_timeout = '{PATIENCE * 2 // 3}s'",
                "SELECT set_config('synchronous_commit', 'on', false)"
                " WHERE current_setting('synchronous_commit') = 'off'",
            ]
        else:
            settings = []
        for setting in settings:
            connection.exec_driver_sql(setting).close()
        connection.commit()
