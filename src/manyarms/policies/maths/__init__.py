"""The mathematics that policies rest on. Nothing here knows of steps or rounds."""

from manyarms.policies.maths.posterior import beta_p_best

__all__ = ["beta_p_best"]
