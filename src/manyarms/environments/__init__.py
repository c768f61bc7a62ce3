"""The built-in environments."""

from manyarms.environments.bernoulli import Bernoulli

__all__ = ["Bernoulli"]
