"""The manual's examples, and a reader who follows them. CONTRIBUTING.md gives the conventions."""

import ast
import asyncio
import inspect
import os
import re
import shlex
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import sayso
from sayso.api.hosting import Host
from sayso.core.markdown import parser
from sayso.server import create_app
from sayso.server.running import listen
from sayso.settings import load_settings
from tests.server.serving import running

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    path.relative_to(ROOT).as_posix() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))
)

SERVER = "http://127.0.0.1:7297"
_MARKED = re.compile(r"^# Needs ", re.MULTILINE)
_INSTALLS_OR_STAYS = re.compile(
    r"^(pipx?|uv|git|docker) |\brun\.py |\.ci/|^sayso (serve|ui|mcp|chat)\b", re.MULTILINE
)
_SHELL_SYNTAX = re.compile(r"[|<>`;&*]|\$\(")
_QUOTED_OR_COMMENT = re.compile(r"\"[^\"$`]*\"|'[^']*'| #.*")


class Example(NamedTuple):
    language: str
    code: str
    place: str

    @property
    def is_run(self):
        is_set_up = self.language == "sh" and _INSTALLS_OR_STAYS.search(self.code)
        return not (is_set_up or _MARKED.search(self.code))

    @property
    def commands(self):
        lines = self.code.replace("\\\n", " ").splitlines()
        return [line for line in lines if shlex.split(line, comments=True)]

    def compiled(self):
        return compile(self.code, self.place, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    return [
        Example(token.info, token.content, f"{page}:{token.map[0] + 1}")
        for token in parser().parse(read(page))
        if token.type == "fence" and token.info in ("python", "sh")
    ]


class Reader(ExitStack):
    """Runs one page's examples on one store. `stand_ins` make what a name in capitals is for."""

    def __init__(self, cli, monkeypatch, stand_ins):
        super().__init__()
        self._cli, self._monkeypatch, self._stand_ins = cli, monkeypatch, stand_ins
        self.url, self._store = "", load_settings().store
        self.owner = self.enter_context(sayso.open(owner=True))
        self.names = {"sayso": sayso, "memory": self.owner.using(agent="agent")}
        self.callback(self._close_handles)

    def follow(self, example):
        assert "postgresql://" not in example.code, f"{example.place} lacks `# Needs ...`"
        if example.language == "python":
            code = example._replace(code=self._filled(example.code, repr)).compiled()
            if inspect.iscoroutine(pending := eval(code, self.names)):
                asyncio.run(pending)
        else:
            for command in example.commands:
                self._type(self._filled(command, str))

    def _type(self, command):
        # Starting a process takes longer than most commands, so only what needs a shell gets one.
        words = shlex.split(os.path.expandvars(command), comments=True)
        if words[0] == "sayso" and not _SHELL_SYNTAX.search(_QUOTED_OR_COMMENT.sub("", command)):
            print(self._cli(*words[1:]).stdout)
        elif words[0] == "export" and not _SHELL_SYNTAX.search(command):
            self._monkeypatch.setenv(*words[1].split("=", 1))
        else:
            addresses = set(re.findall(r"\w+://[^\s\"'/]+", command))
            assert addresses <= {self.url}, f"`{command}` lacks `# Needs ...`"
            strict = command.replace("curl ", "curl --fail --silent --noproxy '*' --max-time 20 ")
            subprocess.run(["bash", "-eo", "pipefail", "-c", strict], check=True, timeout=120)

    def _filled(self, code, spelled):
        for name, make in self._stand_ins.items():
            if re.search(pattern := rf"(?<![\w$])\$?{name}\b(?!=)", code):
                code = re.sub(pattern, spelled(make(self.owner)), code)
        if SERVER in code and not self.url:
            host = self.enter_context(closing(Host.open(self._store)))
            self.url = self.enter_context(running(create_app(host), listen("127.0.0.1", 0)))
        return code.replace(SERVER, self.url)

    def _close_handles(self):
        for each in self.names.values():
            if isinstance(each, sayso.Sayso):
                each.close()
