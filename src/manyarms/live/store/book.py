"""Decisions as rows of a store."""

import json
import re
import secrets
from contextlib import AbstractContextManager
from typing import Any

from manyarms.core import Policy
from manyarms.live import forks
from manyarms.live.chooser import Chooser
from manyarms.live.decisions import Decision, OpenDecision, not_open
from manyarms.live.held_split import has_costly_split
from manyarms.live.store import statements
from manyarms.live.store.database import Database
from manyarms.live.store.statements import Row
from manyarms.live.store.transaction import Transaction

_ID = re.compile(r"(0|[1-9][0-9]{0,15})-([0-9a-f]{16})")  # the round, and a random tag


class StoreBook:
    """A `Book` that every worker shares, and that keeps closed decisions too.

    Args:
        chooser: This process's copy of the decision logic.
        policy: The policy as the user built it.
        store: The database's URL.
        name: The experiment's name.
        seeded: Whether the chooser's generator was given a seed.
    """

    def __init__(self, chooser: Chooser, policy: Policy, store: str, name: str, seeded: bool):
        self._chooser, self._database = chooser, Database(store, writes=True)
        self._transaction = Transaction(self._database, name, chooser, policy, seeded)
        chooser.holds_splits = has_costly_split(policy) and not self._transaction.seeded
        self.turn: AbstractContextManager[Any] = self._transaction

    def add(self, decision: OpenDecision, visitor: str | None, offered: list[bool] | None) -> str:
        tag = secrets.token_hex(8)  # so that no id can be guessed from another
        limited = self._chooser.limited_to(offered)
        self._database.run(
            statements.ADD,
            experiment=self._transaction.key,
            round=decision.t,
            tag=tag,
            time=decision.time,
            visitor=visitor,
            arm=self._chooser.arms[decision.arm],
            probability=decision.probability,
            context=None if decision.context is None else json.dumps(decision.context),
            reward=None,
            closed=0,
            available=None if limited is None else json.dumps(limited),
        )
        return f"{decision.t}-{tag}"

    def find(self, id: str) -> OpenDecision:
        parts = _ID.fullmatch(id) if isinstance(id, str) else None
        rows = self._run(statements.FIND, number=int(parts[1])) if parts else []
        if not parts or not rows or (row := rows[0]).tag != parts[2]:
            raise not_open(id, "it is unknown to this experiment")
        if row.closed:
            raise not_open(id, "it is closed")
        return self._decision(row)

    def hold(self, id: str, decision: OpenDecision, reward: float) -> None:
        self._run(statements.HOLD, number=decision.t, paid=reward)

    def close(self, id: str, decision: OpenDecision, reward: float) -> None:
        self._run(statements.CLOSE, number=decision.t, paid=reward)
        self._chooser.closed(decision, reward)

    def made_by(self, time: float, limit: int) -> list[tuple[str, OpenDecision]]:
        rows = self._run(statements.MADE_BY, cutoff=time, limit=limit)
        return [(f"{row.round}-{row.tag}", self._decision(row)) for row in rows]

    def given_to(self, visitor: str) -> list[Decision]:
        # Sorted here: to sort them itself, a database may walk the primary key instead.
        rows = sorted(self._run(statements.GIVEN_TO, who=visitor))
        return [Decision(f"{row.round}-{row.tag}", row.arm, row.probability) for row in rows]

    def change_arm(self, change: str, arm: str) -> None:
        getattr(self._chooser, change)(arm)

    def forked(self) -> None:
        stored = self._chooser.progress(with_generator=self._transaction.seeded)
        self._chooser.rng.seed()
        forks.reseed(self._chooser.policy)
        self._chooser.resume(stored, upgrade=False)  # workers take turns with stored generators

    def _run(self, statement: Any, **values: Any) -> list[Row]:
        rows = self._database.run(statement, key=self._transaction.key, **values)
        return list(map(Row._make, rows))

    def _decision(self, row: Row) -> OpenDecision:
        context = None if row.context is None else tuple(json.loads(row.context))
        arm = self._chooser.arms.index(row.arm)
        return OpenDecision(arm, row.round, context, row.probability, row.time, row.reward)
