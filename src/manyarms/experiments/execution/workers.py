"""Where pieces are played: here, on threads, in processes, or on a Dask cluster."""

import itertools
import pickle
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import attrs

from manyarms.experiments.execution.work import Game, Pair, Piece
from manyarms.experiments.own_code import ship
from manyarms.experiments.tally import Played

Progress = Callable[[int, int], None]  # told the rounds done, and the rounds in all
Stream = Generator[Played, None, None]

_PROCESS_START = 0.5  # seconds that starting processes costs, roughly
_NEVER_QUICK = 1_000_000  # rounds that no interpreted policy plays in that time


class _Stopped(Exception):
    """Ends a piece that is no longer wanted."""


@attrs.define
class _Meter:
    """Adds up the rounds played on all threads, and stops them when the study is over."""

    progress: Progress | None
    done: int
    total: int
    over: bool = False
    _lock: Any = attrs.field(factory=threading.Lock)

    def advance(self, rounds: int) -> None:
        with self._lock:
            if self.over:
                raise _Stopped
            self.done = min(self.done + rounds, self.total)
            if self.progress is not None:
                self.progress(self.done, self.total)


def play(
    pairs: list[Pair], workers: int | None, cluster: Any, progress: Progress | None
) -> list[Played]:
    """Play what is left of each pair. Compiled pairs go first, and wait for no interpreted one."""
    total = sum(pair.design.replications * pair.design.rounds for pair in pairs)
    meter = _Meter(progress, total - sum(pair.left * pair.design.rounds for pair in pairs), total)
    meter.advance(0)
    compiled = [pair for pair in pairs if pair.engine != "python"]
    interpreted = [pair for pair in pairs if pair.engine == "python"]
    if cluster is not None:
        groups = [(group, _on_cluster(group, cluster, meter)) for group in (compiled, interpreted)]
    elif workers == 1:
        groups = [(group, _here(_pieces(group), meter)) for group in (compiled, interpreted)]
    else:
        groups = [
            (compiled, _on_threads(compiled, workers or -1, meter)),
            (interpreted, _in_processes(interpreted, workers or -1, meter)),
        ]
    totals: dict[Pair, Played] = {}
    for group, stream in groups:
        with closing(stream):
            try:
                totals |= {pair: pair.collect(stream) for pair in group}
                if any(pair.left for pair in group):
                    next(stream, None)  # to its end: stopping it would kill reusable processes
            except BaseException:
                meter.over = True
                raise
    return [totals[pair] for pair in pairs]


def _pieces(pairs: list[Pair]) -> Iterator[tuple[Pair, Piece]]:
    return itertools.chain.from_iterable(pair.pieces() for pair in pairs)


def _here(pieces: Iterable[tuple[Pair, Piece]], meter: _Meter) -> Stream:
    for pair, piece in pieces:
        yield piece.play(pair.game, meter.advance)


def _on_threads(pairs: list[Pair], workers: int, meter: _Meter) -> Stream:
    """Compiled code lets go of the interpreter lock, so it needs no process of its own."""
    calls: Any = ((piece.play, (pair.game, meter.advance), {}) for pair, piece in _pieces(pairs))
    yield from _parallel(calls, backend="threading", n_jobs=workers)


def _in_processes(pairs: list[Pair], workers: int, meter: _Meter) -> Stream:
    """Play here for as long as starting processes would take, and give them whatever is left."""
    from joblib import effective_n_jobs

    pieces = _pieces(pairs)
    if sum(pair.left for pair in pairs) == 1 or effective_n_jobs(workers) == 1:
        yield from _here(pieces, meter)
        return
    small = sum(pair.left * pair.design.rounds for pair in pairs) < _NEVER_QUICK
    deadline = time.monotonic() + _PROCESS_START * small

    def watch(rounds: int) -> None:
        if time.monotonic() > deadline:
            raise _Stopped

    for pair, piece in pieces:
        try:
            watch(0)
            played = piece.play(pair.game, watch)
        except _Stopped:
            rest = itertools.chain([(pair, piece)], pieces)
            yield from _away(rest, meter, backend="loky", n_jobs=workers)
            return
        meter.advance(piece.rounds)
        yield played


def _on_cluster(pairs: list[Pair], cluster: Any, meter: _Meter) -> Stream:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise ImportError("a cluster needs Dask: pip install 'manyarms[dask]'") from None
    with ExitStack() as stack:
        if not isinstance(cluster, Client):
            cluster = stack.enter_context(Client(cluster, set_as_default=False))  # type: ignore[no-untyped-call]
        # joblib would wait for ever on workers that cannot import manyarms.
        ours = version("manyarms")
        if others := set(cluster.run(version, "manyarms").values()) - {ours}:
            raise ValueError(f"the cluster must have manyarms {ours}, not {', '.join(others)}")
        stack.enter_context(parallel_config(backend="dask", client=cluster))
        yield from _away(_pieces(pairs), meter, n_jobs=-1)


def _away(pieces: Iterable[tuple[Pair, Piece]], meter: _Meter, **options: Any) -> Stream:
    """Play in other processes, and here whatever fails there.

    A plug-in that cannot travel still runs, then, and its own error comes with its own traceback.
    """
    sent: deque[tuple[Pair, Piece]] = deque()
    parcel = lru_cache(maxsize=1)(_parcel)

    def calls() -> Iterator[Any]:
        for pair, piece in pieces:
            sent.append((pair, piece))
            yield _play_parcel, (parcel(pair.game), piece), {}

    with closing(_parallel(calls(), **options)) as results:
        for result in results:
            pair, piece = sent.popleft()
            if isinstance(result, Played):
                meter.advance(piece.rounds)
                yield result
                continue
            yield piece.play(pair.game, meter.advance)
            name = type(pair.game.template.policy).__name__
            warnings.warn(f"{name} runs on one core, as workers cannot: {result}", stacklevel=1)


def _parcel(game: Game) -> bytes | str:
    try:
        return ship(game)
    except Exception as error:
        return repr(error)


# Only the latest: unpickling a class again changes the copy that an earlier game refers to.
_unpack = lru_cache(maxsize=1)(pickle.loads)


def _play_parcel(parcel: bytes | str, piece: Piece) -> Played | str:
    """The result, or as text the reason that there is none."""
    try:
        return parcel if isinstance(parcel, str) else piece.play(_unpack(parcel))
    except Exception as error:
        return repr(error)


def _parallel(calls: Iterable[Any], **options: Any) -> Generator[Any, None, None]:
    """joblib's results, in order."""
    from joblib import Parallel

    results = Parallel(return_as="generator", **options)(calls)
    for result in results:
        try:
            yield result
        except GeneratorExit:
            # An error makes joblib cancel the rest quietly, whereas closing it would warn.
            with suppress(_Stopped):
                results.throw(_Stopped())
            raise
