"""A Python environment for each peer, made by uv and kept in the cache."""

import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from synthetic import CACHE

from side_by_side.products import PRODUCTS, SAYSO

BENCHMARKS = Path(__file__).resolve().parents[1]

_REAL_MODEL = ("numpy==2.4.6", "onnxruntime==1.32.0", "tokenizers==0.23.3")
_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANCEDB_LOG": "error",
    "LANGSMITH_TRACING": "false",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
}


def variables() -> dict[str, str]:
    """Return the environment of a measured process: no telemetry, and none of the user's setup."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SAYSO_") and name != "PYTHONDONTWRITEBYTECODE"
    }
    return {
        **inherited,
        **_QUIET,
        "PYTHONPATH": str(BENCHMARKS),
        "SAYSO_BENCHMARK_CACHE": str(CACHE),
        "SAYSO_HOME": str(CACHE / "homes" / "sayso"),
        "MEM0_DIR": str(CACHE / "homes" / "mem0"),
    }


@cache
def python_for(product: str) -> str:
    if product == SAYSO:
        return sys.executable
    base = _python_with_extensions() if product == "langgraph" else sys.executable
    python = environment(product, (*PRODUCTS[product].requirements, *_REAL_MODEL), base)
    if product == "mem0":
        _install_spacy_model(python)
    return python


@cache
def versions(product: str) -> str:
    if product != SAYSO:
        return ", ".join(PRODUCTS[product].requirements).replace("==", " ")
    describe = ["git", "-C", BENCHMARKS, "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, capture_output=True, text=True, check=False).stdout
    return f"sayso {version('sayso')} {commit}".strip()


def environment(name: str, requirements: tuple[str, ...], base: str = sys.executable) -> str:
    """Return the Python of an environment that has these requirements."""
    folder = CACHE / "environments" / name
    python, stamp = str(folder / "bin" / "python"), folder / "requirements.txt"
    wanted = "\n".join(requirements)
    if not (stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing {' '.join(requirements)}", file=sys.stderr)
        # `uv run`, and so run.py, says where uv is.
        uv = os.environ.get("UV", "uv")
        subprocess.run([uv, "venv", "-q", "--clear", "--python", base, folder], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--python", python, *requirements], check=True)
        stamp.write_text(wanted)
    return python


def _succeeds(python: str, code: str) -> bool:
    return subprocess.run([python, "-c", code], capture_output=True, check=False).returncode == 0


def _python_with_extensions() -> str:
    for python in filter(None, (sys.executable, shutil.which("python3", path=os.defpath))):
        if _succeeds(python, "import sqlite3; sqlite3.Connection.enable_load_extension"):
            return python
    raise RuntimeError("LangGraph's store needs a Python whose sqlite3 can load extensions.")


def _install_spacy_model(python: str) -> None:
    """It is not on PyPI, but on conda-forge and in spaCy's releases on GitHub."""
    if _succeeds(python, "from importlib.metadata import version; version('en_core_web_sm')"):
        return
    if not shutil.which("micromamba"):
        subprocess.run([python, "-m", "spacy", "download", "en_core_web_sm"], check=True)
        return
    folder = Path(python).parents[1]
    create = ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p"]
    subprocess.run([*create, folder / "model", "spacy-model-en_core_web_sm=3.8"], check=True)
    found = next((folder / "model").rglob("en_core_web_sm-*.dist-info"))
    (next(folder.glob("lib/*/site-packages")) / "model.pth").write_text(str(found.parent))
