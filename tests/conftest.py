import os


def pytest_configure(config):
    # Keeps kernels out of the user's own cache, and shares them among test processes.
    os.environ.setdefault("MANYARMS_CACHE", str(config.rootpath / ".pytest_cache" / "kernels"))
