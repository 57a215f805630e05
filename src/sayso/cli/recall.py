"""Blocks for prompts, and what is learned."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import show_preview, show_receipt
from sayso.cli.invocation import Invocation
from sayso.core.paging import pages
from sayso.core.recall_records import Context, Learned
from sayso.core.records import AnyMemory

Budget = Annotated[int, typer.Option(metavar="TOKENS", help="The most that the block may take.")]
Thread = Annotated[str | None, arg.text_option("NAME", "Add this thread's summary and last turns.")]
Seen = Annotated[Path | None, arg.text_option("FILE", "What the prompt has already; - for stdin.")]
Preset = Annotated[str, arg.text_option("NAME", "chat, coding or autonomous.")]
Remote = Annotated[bool, typer.Option("--remote", help="Leave out local-only memory.")]
Strictness = Annotated[str, arg.text_option("LEVEL", "cautious, balanced or eager.")]


def register(app: typer.Typer) -> None:
    for body in (context, brief, ingest, feedback):
        command(app)(body)
    waiting = group(app, "provisional", provisional)
    command(waiting, "list")(list_provisional)
    command(waiting)(confirm)
    command(waiting)(reject)


def context(
    run: Invocation,
    message: Annotated[str, typer.Argument(metavar="MESSAGE", help="The message, or - for stdin.")],
    thread: Thread = None,
    budget: Budget = 1000,
    seen: Seen = None,
    preset: Preset = "chat",
    remote: Remote = False,
) -> None:
    """Print a block for a prompt with what bears on a message, or nothing.

    Examples:
      sayso context "When is atlas due?"
      sayso context "Where were we?" --thread standup --budget 600
    """
    options = _options(thread, budget, seen, preset, remote)
    run.print(run.memory.context(arg.text_of(message), **options), _show_block)


def brief(
    run: Invocation,
    task: Annotated[str, typer.Argument(metavar="[TASK]", help="The work, or - for stdin.")] = "",
    thread: Thread = None,
    budget: Budget = 1500,
    seen: Seen = None,
    preset: Preset = "chat",
    remote: Remote = False,
) -> None:
    """Print a block that opens a piece of work.

    It has the owner's directives, identity, constraints and preferences, and what bears on TASK.

    Examples:
      sayso brief "Move billing to the new queue"
    """
    options = _options(thread, budget, seen, preset, remote)
    run.print(run.memory.brief(arg.text_of(task), **options), _show_block)


def ingest(
    run: Invocation,
    entity: arg.Entity,
    text: arg.Text,
    learn: Strictness = "balanced",
    everywhere: arg.Everywhere = False,
    private: arg.Private = False,
    source: arg.Source = None,
    trust: arg.Trust = None,
    tags: arg.Tags = None,
    at: arg.At = None,
    expires_at: arg.ExpiresAt = None,
) -> None:
    """Store raw text about an entity, and learn facts from it.

    Examples:
      sayso ingest company/acme "Acme is based in Berlin. Its CEO is Mia Lund."
      sayso ingest company/acme - --trust external --source acme.example < about.txt
    """
    common = arg.given(source=source, trust=trust, tags=tags, at=at, expires_at=expires_at)
    common |= {"learn": learn, "everywhere": everywhere, "private": private}
    run.print(run.memory.ingest(entity, arg.text_of(text), **common), _show_learned)


def feedback(
    run: Invocation,
    id: arg.Id,
    outcome: Annotated[str, typer.Argument(metavar="OUTCOME", help="worked or failed.")],
    note: Annotated[str | None, arg.text_option("TEXT", "What happened.")] = None,
    request_id: arg.RequestId = None,
) -> None:
    """Record that following a procedure worked or failed.

    Examples:
      sayso feedback 3f9a01c2 failed --note "The canary step timed out"
    """
    given = arg.given(outcome=outcome, note=note, request_id=request_id)
    run.print(run.memory.feedback(id, **given), show_receipt)


def provisional(run: Invocation) -> None:
    """Review what only an assistant has claimed (owner).

    Examples:
      sayso provisional
      sayso provisional confirm 3f9a01c2
    """
    list_provisional(run)


def list_provisional(run: Invocation, limit: arg.Limit = 100) -> None:
    """List provisional memories, newest first.

    Examples:
      sayso provisional list -n 0
    """
    waiting = pages(run.memory.provisional.list, limit)
    run.print(waiting, _show_claims, empty=run.nothing("provisional memories"))


def confirm(run: Invocation, id: arg.Id) -> None:
    """Make a provisional memory active, on your word.

    Examples:
      sayso provisional confirm 3f9a01c2
    """
    run.print(run.memory.provisional.confirm(id), show_receipt)


def reject(run: Invocation, id: arg.Id) -> None:
    """Move a provisional memory to the trash.

    Examples:
      sayso provisional reject 3f9a01c2
    """
    run.print(run.memory.provisional.reject(id), show_receipt)


def _options(
    thread: str | None, budget: int, seen: Path | None, preset: str, remote: bool
) -> dict[str, Any]:
    return arg.given(
        thread=thread, budget=budget, seen=seen and _read(seen), preset=preset, remote=remote
    )


def _read(path: Path) -> str:
    from sayso.formats.decoding import read_text

    if str(path) == "-":
        return arg.text_of("-")
    with path.open("rb") as file:
        return read_text(file, "seen")


def _show_block(block: Context) -> None:
    if block.text:
        sys.stdout.write(f"{block.text}\n")
    elif terminal.has_person() and not block.warnings:
        terminal.remark("Nothing that is stored bears on that.")


def _show_learned(learned: Learned) -> None:
    for receipt in learned.receipts:
        show_receipt(receipt)
    if not learned.receipts:
        terminal.remark("The text is stored, and nothing new was learned from it.")
        show_preview(learned.source)


def _show_claims(claims: list[AnyMemory]) -> None:
    for claim in claims:
        show_preview(claim)
        terminal.indented((f"evidence: {claim.metadata.get('evidence', '-')}", "dim"))
