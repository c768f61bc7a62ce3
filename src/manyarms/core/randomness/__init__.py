"""Plug-ins that draw from `random`, from `numpy.random` or from generators of their own."""
