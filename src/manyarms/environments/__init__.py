"""The built-in environments."""

from manyarms.environments.bernoulli import Bernoulli
from manyarms.environments.changing import Abrupt, Drifting, Seasonal
from manyarms.environments.classification import Classification
from manyarms.environments.contextual import Linear, Logistic
from manyarms.environments.gaussian import Gaussian
from manyarms.environments.poisson import Poisson
from manyarms.environments.priors import RandomBernoulli, RandomGaussian
from manyarms.environments.revenue import Revenue
from manyarms.environments.table import ResampledTable, RewardTable

__all__ = [
    "Abrupt",
    "Bernoulli",
    "Classification",
    "Drifting",
    "Gaussian",
    "Linear",
    "Logistic",
    "Poisson",
    "RandomBernoulli",
    "RandomGaussian",
    "ResampledTable",
    "Revenue",
    "RewardTable",
    "Seasonal",
]
