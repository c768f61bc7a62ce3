"""Runs the command line in this process."""

import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest

from manyarms.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


def manyarms(arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stopped:
        main(shlex.split(arguments, comments=True))
    return Ran(stopped.value.code, out.getvalue(), err.getvalue())


def assert_refused(arguments, words):
    """One message that holds these words, exit status 2, and no other output."""
    status, out, err = manyarms(arguments)
    assert (status, out) == (2, "")
    assert words in err
    assert sum(line.startswith("Error: ") for line in err.splitlines()) == 1
    assert "Traceback" not in err
