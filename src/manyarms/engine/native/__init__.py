"""The part of the engine that needs Numba. It is imported only when code must be compiled."""
