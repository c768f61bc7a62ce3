"""The work of one policy in one environment: what is left to play, and what it adds up to."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import attrs

from manyarms.core.loop import Run
from manyarms.core.streams import stream_key
from manyarms.engine import choose, execute
from manyarms.experiments.design import REPLICATION_COST, Design
from manyarms.experiments.execution.block import Block
from manyarms.experiments.storage.store import Store
from manyarms.experiments.tally import Played

Advance = Callable[[int], None]  # told of rounds played

_SAVE_EVERY = 1.0  # seconds, while a block is unfinished


@attrs.frozen(eq=False)
class Game:
    """All that a worker needs to play any replication."""

    template: Run
    key: tuple[int, int]
    checkpoints: list[int]

    def empty(self, replications: int) -> Played:
        return Played.empty(replications, len(self.checkpoints), self.template.step.n_arms)

    def block(self, span: range, start: Played | None = None) -> Block:
        played = self.empty(len(span))
        if start is not None:
            played.absorb(start)
        return Block(self.template, self.key, span.start, len(span), self.checkpoints, played.tally)


@attrs.frozen(eq=False)
class Piece:
    """Replications to play in one go, the first of which may be in `start` already."""

    span: range
    start: Played | None
    rounds: int  # left to play
    engine: str

    def play(self, game: Game, advance: Advance | None = None) -> Played:
        def make() -> Block:
            return game.block(self.span, self.start)

        block, ran = execute(make, self.rounds, self.engine, advance)
        return Played(block.tally, ran == "compiled" and (not self.start or self.start.compiled))


@attrs.define(eq=False)
class Pair:
    """A policy in an environment. `collect` takes back what `pieces` hands out, in that order."""

    number: int
    game: Game
    design: Design
    store: Store | None
    engine: str = "python"
    left: int = 0  # replications to play
    _stored: dict[int, int] = attrs.field(factory=dict)  # how many are kept, by a block's first

    @classmethod
    def plan(cls, number: int, template: Run, design: Design, store: Store | None) -> "Pair":
        game = Game(template, stream_key(design.seed), design.checkpoint_rounds())
        pair = cls(number, game, design, store, left=design.replications)
        for span in pair._blocks() if store else ():
            if store and (kept := store.read(number, span.start)):
                pair._stored[span.start] = kept.tally.count
                pair.left -= pair._usable(span)
        return pair

    def pieces(self) -> Iterator[tuple["Pair", Piece]]:
        """Whole blocks for compiled code; for the slower interpreter, single replications."""
        rounds = self.design.rounds
        for span in self._blocks():
            rest = span[self._usable(span) :]
            if self.engine == "python":
                yield from ((self, Piece(range(n, n + 1), None, rounds, "python")) for n in rest)
            elif rest:
                yield self, Piece(span, self._kept(span), len(rest) * rounds, self.engine)

    def collect(self, results: Iterator[Played]) -> Played:
        total = self.game.empty(self.design.replications)
        for span in self._blocks():
            block, saved = self.game.empty(len(span)), time.monotonic()
            if kept := self._kept(span):
                block.absorb(kept)
            while block.tally.count < len(span):
                if self.engine == "python":
                    block.absorb(next(results))
                else:
                    block = next(results)
                if block.tally.count == len(span) or time.monotonic() > saved + _SAVE_EVERY:
                    self._save(span, block)
                    saved = time.monotonic()
            total.absorb(block)
        return total

    def _blocks(self) -> Iterator[range]:
        return self.design.blocks(self.game.template.step.n_arms)

    def _usable(self, span: range) -> int:
        """How many of a block's replications are kept. A longer tally cannot be cut short."""
        count = self._stored.get(span.start, 0)
        return count if count <= len(span) else 0

    def _kept(self, span: range) -> Played | None:
        if self.store is None or not self._usable(span):
            return None
        if kept := self.store.read(self.number, span.start):
            return kept
        raise OSError(f"{self.store.folder} was changed during the run: run the study again")

    def _save(self, span: range, block: Played) -> None:
        if self.store and block.tally.count > self._stored.get(span.start, 0):
            self.store.write(self.number, span.start, block)


def choose_engines(pairs: list[Pair], engine: str) -> None:
    """Pairs of the same classes, as in a grid, share their compiled code and so its cost."""

    def classes(pair: Pair) -> tuple[type, type]:
        return type(pair.game.template.environment), type(pair.game.template.policy)

    units: Counter[tuple[type, type]] = Counter()
    for pair in pairs:
        units[classes(pair)] += pair.left * (pair.design.rounds + REPLICATION_COST)
    for pair in pairs:
        if pair.left:
            pair.engine = choose(partial(pair.game.block, range(1)), units[classes(pair)], engine)
