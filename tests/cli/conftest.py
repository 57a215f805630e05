import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sayso.cli.app import app

ROOT = Path(__file__).parents[2]


class Cli:
    """Runs the real commands in this process. No stream is a terminal, so it is an agent."""

    def __call__(self, *arguments, input=None, status=0):
        result = CliRunner().invoke(
            app, [*map(str, arguments)], input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self("--json", *arguments, **options).stdout)

    def error(self, *arguments, **options):
        result = self(*arguments, status=1, **options)
        assert result.stdout == ""
        return result.stderr

    def texts(self, *options):
        return [memory["text"] for memory in self.json("browse", "-n", "0", *options)][::-1]


@pytest.fixture
def cli(monkeypatch, tmp_path):
    monkeypatch.setenv("SAYSO_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("SAYSO_MODEL", "python:tests.fakes:WordEmbedder")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return Cli()


@pytest.fixture
def spawn(cli):
    """Start the command as a process of its own, on the same store as `cli`."""
    processes = []

    def start(*arguments, env=(), **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **streams}
        process = subprocess.Popen(
            [sys.executable, "-m", "sayso", *arguments],
            env={**os.environ, "PYTHONPATH": str(ROOT), **dict(env)},
            **{"stderr": subprocess.PIPE, **streams},
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def dispute(cli):
    def start(entity="project/atlas"):
        cli("facts", "set", entity, "deadline", "March", "--agent", "planner")
        cli("facts", "set", entity, "deadline", "April", "--agent", "coder")
        return cli.json("disputes")[-1]

    return start
