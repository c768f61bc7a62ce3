"""`python -m manyarms`."""

from manyarms.cli import main

if __name__ == "__main__":
    main()
