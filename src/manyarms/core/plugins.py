"""What a policy or an environment offers, read from its class."""

from types import FunctionType

from manyarms.core.environment import Environment
from manyarms.core.policy import Policy


def provides(plugin: Policy | Environment, method: str) -> bool:
    """Whether the plug-in has its own version of an optional method.

    A wrapper whose answer depends on what it wraps sets the method to None on the instance.
    """
    base = Policy if isinstance(plugin, Policy) else Environment
    found = getattr(plugin, method)
    return found is not None and getattr(found, "__func__", found) is not getattr(base, method)


def promises(plugin: object, flag: str) -> bool:
    """Whether a class flag is set and still holds: a subclass with code of its own must renew it.

    >>> from manyarms.environments import Bernoulli
    >>> class Drifting(Bernoulli):
    ...     def advance(self, t, rng):
    ...         self.rates[0] *= 0.99
    >>> promises(Bernoulli([0.5]), "stationary"), promises(Drifting([0.5]), "stationary")
    (True, False)
    """
    for cls in type(plugin).__mro__:
        if flag in vars(cls):
            return bool(getattr(plugin, flag))
        for name, member in vars(cls).items():
            if isinstance(member, FunctionType | property | staticmethod) and name[:2] != "__":
                return False
    return False
