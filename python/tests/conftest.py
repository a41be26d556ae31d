import os
import subprocess
import sys
import textwrap

import pytest

import teralimb


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in an interpreter of its own, and returns what it printed."""

    def run(program, *, status=0, **environment):
        script = tmp_path / "program.py"
        script.write_text(textwrap.dedent(program))
        done = subprocess.run(
            [sys.executable, script],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout

    return run


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    """Runs the test in an engine of each back end."""
    try:
        engine = teralimb.Engine(backend=request.param)
    except RuntimeError as error:
        if request.param == "cpu":
            raise
        pytest.skip(str(error))
    with engine:
        yield request.param


@pytest.fixture
def unlimited_digits():
    """Calls a function with int's limit on decimal digits lifted."""

    def call(function, *arguments):
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)
        try:
            return function(*arguments)
        finally:
            sys.set_int_max_str_digits(limit)

    return call
