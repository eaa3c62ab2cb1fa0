import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import ROOT, modules_imported_by, write

SHIPPED = ("corpora", "experiments", "onmt_configs")


def test_the_wheel_holds_every_file_and_works_away_from_the_checkout(monkeypatch):
    for folder in ("harness", *SHIPPED):
        shutil.copytree(
            ROOT / folder, Path("source", folder), ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = {
        ("harness/shipped/" if path.parts[1] in SHIPPED else "") + "/".join(path.parts[1:])
        for path in Path("source").rglob("*.*")
    }
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall("site")

    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    code = "from harness.config.documents import *; print(find_document('corpora', 'demo'))"
    found = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    assert Path(found.stdout.strip()) == Path("site/harness/shipped/corpora/demo.yaml").resolve()


def test_help_imports_none_of_the_work():
    assert not modules_imported_by("--help") & {"torch", "numpy", "pydantic", "harness.api"}


def test_setup_says_at_once_that_a_python_will_not_do():
    script = shutil.copy(ROOT / ".ci" / "setup", write(".ci/setup"))
    too_new = write("python3.13", "#!/bin/sh", "echo 3.13")
    too_new.chmod(0o755)
    done = subprocess.run([script], env={"PYTHON": too_new.absolute()}, capture_output=True)
    assert done.returncode == 1 and b"needs Python 3.11" in done.stderr
    assert not Path(".venv").exists()
