"""What a policy or an environment offers, read from its class."""

from types import MemberDescriptorType

from manyarms.core.environment import Environment
from manyarms.core.policy import Policy


def provides(plugin: Policy | Environment, method: str) -> bool:
    """Whether the plug-in has its own version of an optional method.

    A wrapper whose answer depends on what it wraps sets the method to None on the instance.

    Args:
        plugin: A policy or an environment.
        method: The method's name.
    """
    base = Policy if isinstance(plugin, Policy) else Environment
    found = getattr(plugin, method)
    return callable(found) and getattr(found, "__func__", found) is not getattr(base, method)


def promises(plugin: Policy | Environment, flag: str) -> bool:
    """Whether a promise, such as `stationary` or `counts_only`, is made and still holds.

    A promise holds until a method of the class that made it is overridden, whether by a subclass,
    by a mix-in or on the instance. New methods and other parameter values leave it standing. To
    keep it after overriding, set it again: `stationary = True`.

    >>> from manyarms.environments import Bernoulli
    >>> class Drifting(Bernoulli):
    ...     def advance(self, t, rng):
    ...         self.rates[0] *= 0.99
    >>> promises(Bernoulli([0.5]), "stationary"), promises(Drifting([0.5]), "stationary")
    (True, False)

    Args:
        plugin: A policy or an environment.
        flag: The name of the class attribute that makes the promise.
    """
    if not getattr(plugin, flag):
        return False
    classes = type(plugin).__mro__
    owner = next(cls for cls in classes if flag in vars(cls))
    # A mix-in that sets the flag speaks for the first plug-in class that takes it in.
    promiser = next(
        cls
        for cls in reversed(classes)
        if issubclass(cls, owner) and issubclass(cls, Policy | Environment)
    )
    additions = [vars(plugin), *(vars(cls) for cls in classes if cls not in promiser.__mro__)]
    return not any(
        _is_method(member) or _is_method(getattr(promiser, name))
        for members in additions
        for name, member in members.items()
        if not name.startswith("__") and hasattr(promiser, name)
    )


def _is_method(member: object) -> bool:
    """Properties count as methods, and the slots that hold fields do not."""
    computed = hasattr(member, "__get__") and not isinstance(member, MemberDescriptorType)
    return computed or callable(member)
