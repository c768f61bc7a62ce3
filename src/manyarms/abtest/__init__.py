"""A/B tests and bandit experiments: `plan` one, `analyze` its results, or `replay` its log."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.abtest.analysis.health import HealthCheck as HealthCheck
    from manyarms.abtest.analysis.results import Analysis as Analysis
    from manyarms.abtest.analysis.results import Difference as Difference
    from manyarms.abtest.analysis.results import Guardrail as Guardrail
    from manyarms.abtest.analysis.results import History as History
    from manyarms.abtest.analysis.results import Variant as Variant
    from manyarms.abtest.analysis.verdict import analyze as analyze
    from manyarms.abtest.planning.prospects import Plan as Plan
    from manyarms.abtest.planning.prospects import Prospect as Prospect
    from manyarms.abtest.planning.simulation import plan as plan
    from manyarms.abtest.replaying.estimators import FixedValue as FixedValue
    from manyarms.abtest.replaying.evaluation import LearnedValue as LearnedValue
    from manyarms.abtest.replaying.evaluation import Replay as Replay
    from manyarms.abtest.replaying.evaluation import replay as replay
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
