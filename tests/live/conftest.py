import importlib.util
import os
import time

import postgresql
import pytest
from serving import query


@pytest.fixture(scope="session")
def server():
    if not (postgresql.programs() and importlib.util.find_spec("psycopg")):
        lacking = pytest.fail if os.environ.get("MANYARMS_NEEDS_POSTGRESQL") else pytest.skip
        lacking("the stores were not tested on PostgreSQL: its server or psycopg is not installed")
    with postgresql.Server() as started:
        yield started


@pytest.fixture
def on_postgresql(server):
    """The URL of an empty database."""
    query(server.url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return server.url


@pytest.fixture
def on_sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def anywhere(request):
    """The `store` of a learner, or None."""
    return None if request.param == "memory" else request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def clock(monkeypatch):
    """Stops the time of day, which then moves only when a test adds to `clock.now`."""

    class Clock:
        now = 1_800_000_000.0

    monkeypatch.setattr(time, "time", lambda: Clock.now)
    return Clock
