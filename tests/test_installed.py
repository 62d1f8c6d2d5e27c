"""The product as a user gets it: from a wheel, away from the checkout."""

import shutil
import subprocess
import sys
import zipfile

from tests.support.servers import ROOT, clean_environment


def test_the_demo_runs_from_the_wheel_alone(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT / "yieldloop", source / "yieldloop", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(installed)

    def files(root):
        return {path.relative_to(root) for path in root.glob("yieldloop/**/*") if path.is_file()}

    assert files(installed) == files(source)
    command = [sys.executable, "-m", "yieldloop.cli", "demo", "--port", "0", "--no-stay"]
    demo = subprocess.run(command, cwd=installed, env=clean_environment(), capture_output=True, text=True)
    assert demo.returncode == 0, demo.stderr
    assert "SIMULATED" in demo.stdout
    assert "reached its target" in demo.stdout
