"""Which module has which commands, so that a run loads only the one that it needs."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import typer

MODULES = {
    "notes": "remember update",
    "removing": "forget restore purge erase",
    "reading": "search show history browse",
    "recall": "context brief ingest feedback provisional",
    "facts": "facts",
    "adding": "add",
    "documents": "documents",
    "projects": "projects metadata-keys",
    "guide": "docs",
    "graph": "graph",
    "threads": "threads",
    "tasks": "tasks",
    "messages": "messages",
    "checkpoints": "checkpoints",
    "agents": "agents members",
    "invites": "join invites",
    "activity": "activity",
    "importing": "import",
    "archives": "export backup restore-backup signers",
    "disputes": "disputes resolve",
    "review": "review",
    "rules": "rules precedents",
    "revoking": "why revoke revocations",
    "journal": "log verify anchor",
    "signing": "signing",
    "upkeep": "status tenants reindex",
    "maintain": "maintain maintenance merges due",
    "peers": "peers",
    "feeds": "feeds",
    "keys": "keys",
    "init": "init",
    "config": "config",
    "stores": "stores",
    "doctor": "doctor",
    "connect": "connect disconnect hook",
    "chat": "chat",
    "mcp": "mcp",
    "serve": "serve",
    "ui": "ui",
}
_MODULE_OF = {name: module for module, names in MODULES.items() for name in names.split()}


class Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return commands_in(_MODULE_OF[name])[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULE_OF)

    def __len__(self) -> int:
        return len(_MODULE_OF)


@cache
def commands_in(module: str) -> Mapping[str, Any]:
    app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
    import_module(f"sayso.cli.{module}").register(app)
    return typer.main.get_group(app).commands
