import importlib.metadata
import re
import runpy
from pathlib import Path

import pytest

import teralimb

ROOT = Path(__file__).parents[2]
SNIPPETS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


def test_the_version_is_the_librarys():
    assert teralimb.__version__ == importlib.metadata.version("teralimb")


def test_the_install_holds_the_package_alone():
    files = [path for path in importlib.metadata.files("teralimb") if path.suffix != ".pyc"]
    outside = [path for path in files if not path.parts[0].endswith(".dist-info")]
    assert {path.parent.name for path in outside} == {"teralimb"}
    assert {path.suffix for path in outside} == {".py", ".pyi", ".so", ".typed"}


def test_numpy_is_imported_only_for_arrays(run_python):
    program = """
        import sys, teralimb
        teralimb.mul(b"1", b"2"), teralimb.Integer(1) + 1
        print("numpy" in sys.modules)
    """
    assert run_python(program) == "False\n"


def test_the_manual_has_snippets_and_names_the_whole_package():
    manual = (ROOT / "docs/python.md").read_text()
    assert SNIPPETS
    assert [name for name in teralimb.__all__ if not re.search(rf"`{name}\b", manual)] == []


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_the_manuals_snippets_run(run_python, snippet):
    run_python("import teralimb\n" + snippet)


def test_the_benchmark_prints_a_row_for_each_size(capsys):
    runpy.run_path(ROOT / "python/bench/mul.py")["main"](["12", "13"])
    rows = capsys.readouterr().out.splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["2^12", "2^13"]
