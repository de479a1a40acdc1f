import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_benchmark_imports_from_a_plain_shell(tmp_path):
    environment = {"PATH": os.environ["PATH"], "WAKELINE_DATA_DIR": str(tmp_path)}
    names = sorted(path.stem for path in (ROOT / "benchmarks").glob("[a-z]*.py"))
    assert "compare" in names
    for name in names:
        command = [sys.executable, "-c", f"import benchmarks.{name}"]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
