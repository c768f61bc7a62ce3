"""Where pieces are played: here, on threads, in processes, or on a Dask cluster."""

import itertools
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from typing import Any

import attrs

from manyarms.experiments.execution.pools import Cluster, Pool, Processes
from manyarms.experiments.execution.shipping import Stopped, WorkerDied, ship
from manyarms.experiments.execution.work import Pair, Piece, Played
from manyarms.experiments.tally import Tally

Progress = Callable[[int, int], None]  # told the rounds done, and the rounds in all
Task = tuple[Pair, Piece]
Stream = Generator[tuple[Task, Played], None, None]

_PIECE = 0.2  # seconds of work: long beside the cost of sending it, short enough to lose
_PROCESS_START = 0.5  # seconds that starting processes costs, roughly
_NEVER_QUICK = 1_000_000  # rounds that no interpreted policy plays in that time


@attrs.define
class _Meter:
    """Adds up the rounds played on all threads, and stops them all when one is stopped."""

    progress: Progress | None
    done: int
    total: int
    error: BaseException | None = None
    _lock: Any = attrs.field(factory=threading.Lock)

    def advance(self, rounds: int) -> None:
        with self._lock:
            if self.error is not None:
                raise self.error
            self.done = min(self.done + rounds, self.total)
            try:
                if self.progress is not None:
                    self.progress(self.done, self.total)
            except BaseException as error:
                self.error = error
                raise


def play(
    pairs: list[Pair], workers: int | None, cluster: Any, progress: Progress | None
) -> list[Tally]:
    """Play what is left of each pair. Compiled pairs go first, and wait for no interpreted one."""
    total = sum(pair.design.replications * pair.design.rounds for pair in pairs)
    meter = _Meter(progress, total - sum(pair.left * pair.design.rounds for pair in pairs), total)
    meter.advance(0)
    compiled = [pair for pair in pairs if pair.engine != "python"]
    interpreted = [pair for pair in pairs if pair.engine == "python"]
    in_order = compiled + interpreted
    if cluster is not None:
        stream = _on_cluster(in_order, cluster, meter)
    else:
        stream = _locally(compiled, interpreted, workers or Processes.cores(), meter)
    with closing(stream):
        tallies = _tallies(stream)
        totals = {pair: pair.collect(tallies) for pair in in_order}
    return [totals[pair] for pair in pairs]


def _tallies(stream: Stream) -> Iterator[Tally]:
    for (pair, piece), played in stream:
        pair.clock(piece, played)
        yield from played.tallies


def _tasks(pairs: list[Pair], workers: int) -> Iterator[Task]:
    return ((pair, piece) for pair in pairs for piece in pair.pieces(workers, _PIECE))


def _locally(compiled: list[Pair], interpreted: list[Pair], workers: int, meter: _Meter) -> Stream:
    if workers == 1:
        yield from _here(_tasks(compiled + interpreted, 1), meter)
    else:
        yield from _on_threads(_tasks(compiled, workers), workers, meter)
        yield from _in_processes(interpreted, workers, meter)


def _here(tasks: Iterable[Task], meter: _Meter) -> Stream:
    for pair, piece in tasks:
        yield (pair, piece), piece.play(pair.game, meter.advance)


def _on_threads(tasks: Iterator[Task], workers: int, meter: _Meter) -> Stream:
    """Compiled code lets go of the interpreter lock, so it needs no process of its own."""
    sent: deque[tuple[Task, Any]] = deque()
    threads = ThreadPoolExecutor(workers)
    try:
        while True:
            for pair, piece in itertools.islice(tasks, 2 * workers - len(sent)):
                sent.append(((pair, piece), threads.submit(piece.play, pair.game, meter.advance)))
            if not sent:
                return
            task, future = sent.popleft()
            yield task, future.result()
    except BaseException:
        meter.error = Stopped()
        raise
    finally:
        threads.shutdown(cancel_futures=True)


def _in_processes(pairs: list[Pair], workers: int, meter: _Meter) -> Stream:
    """Play here for as long as starting processes would take, and give them whatever is left."""
    workers = min(workers, sum(pair.left for pair in pairs))
    tasks = _tasks(pairs, max(workers, 1))
    if workers <= 1 or not Processes.allowed():
        yield from _here(tasks, meter)
        return
    small = sum(pair.left * pair.design.rounds for pair in pairs) < _NEVER_QUICK
    deadline = time.monotonic() + (_PROCESS_START if small else 0)

    def watch(rounds: int) -> None:
        if time.monotonic() > deadline:
            raise Stopped

    for pair, piece in tasks:
        try:
            watch(0)
            played = piece.play(pair.game, watch)
        except Stopped:
            with closing(Processes(workers)) as pool:
                yield from _away(itertools.chain([(pair, piece)], tasks), pool, meter)
            return
        meter.advance(piece.replications * pair.design.rounds)
        yield (pair, piece), played


def _on_cluster(pairs: list[Pair], cluster: Any, meter: _Meter) -> Stream:
    with closing(Cluster(cluster)) as pool:
        yield from _away(_tasks(pairs, pool.size()), pool, meter)


def _away(tasks: Iterator[Task], pool: Pool, meter: _Meter) -> Stream:
    """Play in other processes, and here whatever fails there.

    A plug-in that cannot travel still runs, then, and its own error comes with its own traceback.
    """
    for (pair, piece), result in _results(tasks, pool):
        if isinstance(result, Played):
            meter.advance(piece.replications * pair.design.rounds)
            yield (pair, piece), result
        else:
            yield from _here([(pair, piece)], meter)
            name = type(pair.game.template.policy).__name__
            warnings.warn(f"{name} runs on one core, as workers cannot: {result}", stacklevel=1)


def _results(tasks: Iterator[Task], pool: Pool) -> Iterator[tuple[Task, Played | str]]:
    """Each task's result, in order, while every worker has its next piece waiting."""
    sent: deque[tuple[Task, Any]] = deque()
    parcel = lru_cache(maxsize=1)(ship)
    while True:
        for pair, piece in itertools.islice(tasks, max(0, 2 * pool.size() - len(sent))):
            sent.append(((pair, piece), pool.send(parcel(pair.game), piece)))
        if not sent:
            return
        try:
            result = pool.result(sent[0][1])
        except WorkerDied as death:
            pool.cancel()
            if death.was_last:
                raise _blame([pair for (pair, _), _ in sent], death) from None
            # Any piece under way may be to blame, or none: each gets one more try, alone.
            while sent:
                (pair, piece), _ = sent.popleft()
                try:
                    yield (pair, piece), pool.result(pool.send(parcel(pair.game), piece))
                except WorkerDied as again:
                    raise _blame([pair], again) from None
        else:
            yield sent.popleft()[0], result


def _blame(suspects: list[Pair], death: WorkerDied) -> ChildProcessError:
    names = dict.fromkeys(
        f"{pair.label} in {type(pair.game.template.environment).__name__}" for pair in suspects
    )
    return ChildProcessError(
        f"{death} while playing {' and '.join(names)}: "
        "the policy or the environment may end its process, crash it or use up its memory"
    )
