"""The tables of a store, described in docs/live-formats.md."""

import sqlalchemy as sql

from manyarms.live.store.database import Database

VERSION = 1
_CREATION_LOCK = int.from_bytes(b"manyarms")  # any number that no other program uses

metadata = sql.MetaData()
versions = sql.Table(
    "manyarms_schema", metadata, sql.Column("version", sql.Integer, nullable=False)
)
experiments = sql.Table(
    "manyarms_experiments",
    metadata,
    sql.Column("id", sql.Integer, primary_key=True),
    sql.Column("name", sql.Text, nullable=False, unique=True),
    sql.Column("terms", sql.Text, nullable=False),
    sql.Column("progress", sql.Text, nullable=False),
    sqlite_autoincrement=True,  # the id of a deleted experiment is never given to another
)
decisions = sql.Table(
    "manyarms_decisions",
    metadata,
    sql.Column("experiment", sql.Integer, primary_key=True),
    sql.Column("round", sql.BigInteger, primary_key=True),
    sql.Column("tag", sql.Text, nullable=False),
    sql.Column("time", sql.Double, nullable=False),
    sql.Column("visitor", sql.Text),
    sql.Column("arm", sql.Text, nullable=False),
    sql.Column("probability", sql.Double),
    sql.Column("context", sql.Text),
    sql.Column("reward", sql.Double),
    sql.Column("closed", sql.SmallInteger, nullable=False),
    sql.Column("available", sql.Text),
)

# A literal, not a parameter: only then can a database see that the partial index applies.
is_open = decisions.c.closed == sql.literal_column("0")
_has_visitor = decisions.c.visitor.is_not(None)
sql.Index(
    "manyarms_open_decisions",
    *decisions.c["experiment", "time", "round"],
    sqlite_where=is_open,
    postgresql_where=is_open,
)
sql.Index(
    "manyarms_visitors",
    *decisions.c["experiment", "visitor", "round"],
    sqlite_where=_has_visitor,
    postgresql_where=_has_visitor,
)


def has_schema(database: Database, connection: sql.Connection) -> bool:
    """Whether the tables are there. Those of another version are refused."""
    if not sql.inspect(connection).has_table(versions.name):
        return False
    if (found := connection.scalar(sql.select(versions.c.version))) != VERSION:
        raise ValueError(
            f"the store {database.label} has schema version {found}; this release reads {VERSION}"
        )
    return True


def ensure_schema(database: Database, connection: sql.Connection) -> None:
    """Create the tables if need be. Until the transaction ends, no other worker can be here."""
    if not database.is_sqlite:
        lock = sql.func.pg_advisory_xact_lock(sql.literal(_CREATION_LOCK, sql.BigInteger))
        connection.execute(sql.select(lock))
    if not has_schema(database, connection):
        metadata.create_all(connection)
        connection.execute(versions.insert().values(version=VERSION))
