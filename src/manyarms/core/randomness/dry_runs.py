"""Trials on spare copies, for plug-ins whose code builds or seeds a generator during a run."""

from contextlib import suppress
from dis import get_instructions
from numbers import Number
from typing import TYPE_CHECKING, Any

import attrs

from manyarms.core.plugins import provides
from manyarms.core.randomness.sites import Seeding, Site, watching
from manyarms.core.randomness.survey import Survey, Unseedable, is_built_in, name_of
from manyarms.core.streams import Streams
from manyarms.engine import generators_in, get_state, replica, walk

if TYPE_CHECKING:
    from manyarms.core.loop import Run

_KEY = (1, 2)
_ROUNDS = 30  # after two for each arm, which many policies begin with
_MAX_ROUNDS = 500
_CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__")
# Here a constant seed makes a fixed problem or a steady estimate, and no noise that is repeated.
_MAY_BE_FIXED = {"probabilities", "mean", "slate_mean", "advance", "context", "arm_features"}


def vet(run: "Run", replicated: bool) -> None:
    """Note the streams that the environment seeds itself, and refuse what cannot be replicated."""
    if run.own_environment and (replicated or provides(run.environment, "reset")):
        survey = Survey.of(*run.surroundings())
        if replicated:
            survey.check()
        if replicated or (survey.builds_unseeded and not survey.refusal):
            run.kept_streams = tuple(_seeded_from_rng(run, survey))
        if replicated:
            _check_seedings(run, run.surroundings(), survey)
    if run.own_policy and replicated:
        survey = Survey.of(run.policy)
        survey.check()
        _check_seedings(run, (run.policy,), survey)


def _seeded_from_rng(run: "Run", survey: Survey) -> list[int]:
    """The streams that `Environment.reset` seeds from `rng`, which need none from us."""
    may_seed = survey.sites or survey.wraps_library or generators_in(run.environment)
    reset = getattr(type(run.environment).reset, "__code__", None)
    if not may_seed or (reset is not None and _ignores_rng(reset)):
        return []
    first, again, other = (_states_after_reset(run, seed) for seed in (0, 0, 1))
    return [number for number in first if other.get(number) != first[number] == again.get(number)]


def _ignores_rng(reset: Any) -> bool:
    rng = reset.co_varnames[1 : reset.co_argcount]
    return len(rng) == 1 and not any(rng[0] in str(s.argval) for s in get_instructions(reset))


def _states_after_reset(run: "Run", seed: int) -> dict[int, str]:
    run, streams = replica(run), Streams.for_replications(run)
    own = streams.of_environment
    assert own is not None
    streams.seed(_KEY, 0)
    streams.world.seed(seed)
    with streams.loan().in_use():
        own.before_reset(run.surroundings())
        run.environment.reset(streams.world)
        return {number: repr(get_state(each)) for number, each in own.numbered(run.surroundings())}


@attrs.frozen
class _DryRun:
    in_reset: list[Seeding]
    in_rounds: list[Seeding]
    started: Any  # the plug-in's numbers after `reset`, if that built a generator with no seed


def _check_seedings(run: "Run", plugins: tuple[object, ...], survey: Survey) -> None:
    """Refuse generators that are drawn from before they can be given a stream."""
    bases = [cls for plugin in plugins for cls in type(plugin).__mro__]
    built = {f"{cls.__qualname__}.{name}" for cls in bases for name in _CONSTRUCTORS}
    sites = [site for site in survey.sites if site.code.co_qualname not in built]
    if not sites:
        return
    name = name_of(next((plugin for plugin in plugins if not is_built_in(plugin)), plugins[0]))
    first = _dry_run(run, sites, 0)
    for seeding in first.in_reset + first.in_rounds:
        if seeding.is_unseedable:
            raise Unseedable(f"{name} calls {seeding.site}, which no seed can fix. Draw from rng")
    fix = "Build it in the constructor and keep it on self, or draw from rng"
    # A clock also makes two starts differ.
    if (
        first.started
        and not survey.reads_clock
        and first.started != _dry_run(run, sites, 0).started
    ):
        site = next(seeding.site for seeding in first.in_reset if seeding.is_unseeded)
        raise Unseedable(f"{name} calls {site} with no seed, and draws from it at once. {fix}")
    for seeding in first.in_rounds:
        if seeding.is_unseeded:
            raise Unseedable(f"{name} calls {seeding.site} with no seed during a run. {fix}")
    if seeds := _known_seeds(first):
        others = _known_seeds(_dry_run(run, sites, 1))
        for site in seeds:
            if seeds[site] == others.get(site):
                raise Unseedable(f"{name} calls {site} with one seed in every replication. {fix}")


def _dry_run(template: "Run", sites: list[Site], replication: int) -> _DryRun:
    run, streams = replica(template), Streams.for_replications(template)
    streams.seed(_KEY, replication)
    in_reset: list[Seeding] = []
    started = None
    # An error of the plug-in's own is left for the real run to raise.
    with streams.loan().in_use(), watching(sites) as seen, suppress(Exception):
        try:
            run.start(streams)
        finally:
            in_reset, seen[:] = list(seen), []
        if any(seeding.is_unseeded for seeding in in_reset):
            started = _numbers((run.surroundings(), run.policy))
        run.play(streams, min(run.rounds, 2 * run.step.n_arms + _ROUNDS, _MAX_ROUNDS))
    return _DryRun(in_reset, seen, started)


def _numbers(plugins: object) -> list[object]:
    found: list[object] = []
    for _, value in walk(plugins, lambda module: False):
        if hasattr(value, "dtype") and not isinstance(value, type) and hasattr(value, "tobytes"):
            found.append(None if value.dtype.hasobject else value.tobytes())
        elif isinstance(value, list | tuple):
            found.append(repr([item for item in value if isinstance(item, Number)]))
        elif isinstance(value, Number):
            found.append(repr(value))
    return found


def _known_seeds(run: _DryRun) -> dict[Site, list[Any]]:
    """For each site in the rounds whose seeds were made of plain values alone, those values."""
    seeds: dict[Site, list[Any]] = {}
    for seeding in run.in_rounds:
        if _MAY_BE_FIXED.isdisjoint(seeding.callers):
            seeds.setdefault(seeding.site, []).extend(seeding.seeds)
    plain = Number | str | bytes
    return {
        site: values
        for site, values in seeds.items()
        if all(isinstance(value, plain) for value in values)
    }
