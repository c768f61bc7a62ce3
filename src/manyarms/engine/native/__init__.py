"""Machine code: compiling and caching it, and the routines that all kernels share."""
