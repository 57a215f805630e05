"""The commands as `sayso --help` lists them: the first few explained, and the rest by topic."""

from typing import Any, cast

from typer.core import TyperGroup

from sayso.cli.catalogue import Commands

FIRST = {
    "remember": "Store a note.",
    "search": "Find memories by words and by meaning.",
    "add": "Add files and folders as documents.",
    "connect": "Give a coding tool this memory.",
    "serve": "Serve it to other machines, over REST and MCP.",
}

TOPICS = {
    "Read": "context brief show browse history why",
    "Write": "facts graph threads documents ingest update feedback forget restore",
    "Organise": "projects metadata-keys tenants",
    "Move": "import export backup restore-backup",
    "Team": "tasks messages checkpoints agents members invites join activity",
    "Decide": "ui review disputes resolve precedents provisional rules",
    "Take back": "revoke revocations purge erase",
    "Audit": "log verify anchor signing",
    "Tidy": "maintain maintenance merges due reindex",
    "Share": "keys peers feeds signers",
    "Agents": "mcp hook disconnect chat docs",
    "Set up": "status doctor init config stores",
}


class Overview(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = cast(Any, Commands())

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.commands)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Start with"):
            formatter.write_dl(list(FIRST.items()))
        with formatter.section("More commands (see `sayso COMMAND --help`)"):
            formatter.write_dl([(topic, ", ".join(each.split())) for topic, each in TOPICS.items()])
        super().format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """They come before the options."""
