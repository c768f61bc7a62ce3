"""The statements that serve a visit."""

from collections import namedtuple

import sqlalchemy as sql

from manyarms.live.store.schema import decisions, experiments, is_open

Row = namedtuple(
    "Row", ["round", "tag", "time", "arm", "probability", "context", "reward", "closed"]
)

_EXPERIMENT = experiments.c.id == sql.bindparam("key")
_OURS = decisions.c.experiment == sql.bindparam("key")
_DECISION = _OURS & (decisions.c.round == sql.bindparam("number"))
_ROWS = sql.select(*decisions.c[Row._fields])

LOCK = sql.select(experiments.c.progress).where(_EXPERIMENT).with_for_update()
WRITE_PROGRESS = experiments.update().where(_EXPERIMENT).values(progress=sql.bindparam("text"))
ADD = decisions.insert()
FIND = _ROWS.where(_DECISION)
HOLD = decisions.update().where(_DECISION).values(reward=sql.bindparam("paid"))
CLOSE = HOLD.values(closed=sql.literal_column("1"))
GIVEN_TO = _ROWS.where(_OURS, decisions.c.visitor == sql.bindparam("who"))
MADE_BY = (
    _ROWS.where(_OURS, is_open, decisions.c.time <= sql.bindparam("cutoff"))
    .order_by(decisions.c.time, decisions.c.round)
    .limit(sql.bindparam("limit", 0, type_=sql.Integer))
)
