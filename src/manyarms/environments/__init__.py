"""The built-in environments."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.environments.bernoulli import Bernoulli as Bernoulli
    from manyarms.environments.bounds import lai_robbins as lai_robbins
    from manyarms.environments.budgeted import Budgeted as Budgeted
    from manyarms.environments.cascade import Cascade as Cascade
    from manyarms.environments.changing import Abrupt as Abrupt
    from manyarms.environments.changing import Drifting as Drifting
    from manyarms.environments.changing import Seasonal as Seasonal
    from manyarms.environments.classification import Classification as Classification
    from manyarms.environments.contextual import Linear as Linear
    from manyarms.environments.contextual import Logistic as Logistic
    from manyarms.environments.gaussian import Gaussian as Gaussian
    from manyarms.environments.poisson import Poisson as Poisson
    from manyarms.environments.priors import RandomBernoulli as RandomBernoulli
    from manyarms.environments.priors import RandomGaussian as RandomGaussian
    from manyarms.environments.revenue import Revenue as Revenue
    from manyarms.environments.shared_linear import SharedLinear as SharedLinear
    from manyarms.environments.sleeping import Sleeping as Sleeping
    from manyarms.environments.table import ResampledTable as ResampledTable
    from manyarms.environments.table import RewardTable as RewardTable
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
