"""`sayso peers`."""

from typing import Annotated, Literal

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import when
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput
from sayso.core.peer_records import Candidate, NewPeer, Peer, Sync, Tally

_NAME = typer.Argument(metavar="NAME", help="What this store calls the other.")
_LINK_TOKEN = typer.Option(
    "--link-token",
    metavar="TOKEN",
    envvar="SAYSO_LINK_TOKEN",
    help="From `sayso peers invite` there. Asked for if it is not given.",
)
Projects = Annotated[
    list[str] | None,
    arg.text_option("NAME", "A project to carry. Repeatable. Default: the current one.", "--only"),
]
TenantWide = Annotated[bool, typer.Option("--tenant-wide", help="Carry what is in no project.")]
Cap = Annotated[str, arg.text_option("LEVEL", "The most trust that its writes get here.")]
Way = Annotated[Literal["both", "send", "receive"], typer.Option(help="As seen from this store.")]


def register(app: typer.Typer) -> None:
    peers = group(app, "peers", "Exchange memory with other stores (owner).")
    for each in (invite, link, sync, unlink, discover):
        command(peers)(each)
    command(peers, "list")(list_peers)


def invite(
    run: Invocation,
    name: Annotated[str, _NAME],
    projects: Projects = None,
    tenant_wide: TenantWide = False,
    trust: Cap = "agent",
    direction: Way = "both",
) -> None:
    """Make the token with which another store links to this one's server, and print it once.

    Examples:
      sayso peers invite laptop --only atlas
    """
    made = run.memory.peers.invite(
        name, projects=projects, tenant_wide=tenant_wide, trust=trust, direction=direction
    )
    run.print(made, _show_invite)


def link(
    run: Invocation,
    name: Annotated[str, _NAME],
    url: Annotated[str, typer.Argument(metavar="URL", help="The other store's server.")],
    link_token: Annotated[str | None, _LINK_TOKEN] = None,
    projects: Projects = None,
    tenant_wide: TenantWide = False,
    trust: Cap = "agent",
    direction: Way = "both",
) -> None:
    """Link to another store's server. Nothing moves until the first sync.

    Examples:
      sayso peers link team https://memory.example --only atlas
    """
    from sayso.settings.addresses import is_unencrypted

    run.require_owner("link a peer")
    if not (token := link_token or terminal.ask_secret("The link's token:")):
        raise InvalidInput("link-token: give the token that `sayso peers invite` printed there")
    peer = run.memory.peers.link(
        name,
        url,
        token=token,
        projects=projects,
        tenant_wide=tenant_wide,
        trust=trust,
        direction=direction,
    )
    if is_unencrypted(url):
        terminal.warn("This link has no TLS, so its token and memories cross the network in clear.")
    run.print(peer, lambda peer: _show_peers([peer]))


def sync(
    run: Invocation,
    name: Annotated[str | None, _NAME] = None,
    from_start: Annotated[bool, typer.Option("--from-start", help="Offer all again.")] = False,
) -> None:
    """Exchange what is new with one peer, or all. A server does this by itself.

    Examples:
      sayso peers sync
    """
    syncs = run.memory.peers.sync(name, from_start=from_start)
    run.print(syncs, _show_syncs, empty="No peer to dial. Add one with `sayso peers link`.")
    if any(each.error for each in syncs):
        raise typer.Exit(1)


def unlink(run: Invocation, name: Annotated[str, _NAME]) -> None:
    """End a link and its token. What came through it stays.

    Examples:
      sayso peers unlink laptop
      sayso revoke --author '*@laptop'
    """
    run.print(run.memory.peers.unlink(name), lambda peer: terminal.line(f"Unlinked {peer.name}."))


def discover(
    run: Invocation,
    seconds: Annotated[float, typer.Option(help="How long to listen.")] = 2,
    interface: Annotated[str | None, arg.text_option("ADDRESS", "Listen only on this.")] = None,
) -> None:
    """List the servers on the local network that were started with --announce.

    Examples:
      sayso peers discover
    """
    found = run.memory.peers.discover(seconds=seconds, interface=interface)
    run.print(found, _show_candidates, empty="No server announced itself.")


def list_peers(run: Invocation) -> None:
    """List the links, and how each last went.

    Examples:
      sayso peers list
    """
    run.print(run.memory.peers.list(), _show_peers, empty="No peers yet.")


def _show_invite(peer: NewPeer) -> None:
    terminal.remark(f"Made a token for {peer.name}: {_terms(peer)}. It is not shown again.")
    terminal.remark("In the other store, run `sayso peers link NAME URL` and give it this:")
    terminal.line(peer.token)


def _show_peers(peers: list[Peer]) -> None:
    for peer in peers:
        terminal.line((f"{peer.name} ", "bold"), peer.url or "dials this store")
        terminal.indented(_terms(peer))
        state = f"{peer.received:,} entries received · last contact {when(peer.synced_at)}"
        terminal.indented(f"origin {peer.origin} · {state}" if peer.origin else "not linked yet")
        if peer.error:
            terminal.indented((peer.error, "red"))


def _terms(peer: Peer) -> str:
    carried = ", ".join([*peer.projects, *(["tenant-wide memory"] * peer.tenant_wide)])
    way = "both ways" if peer.direction == "both" else f"{peer.direction} only"
    return f"{carried} · {way} · trust up to {peer.trust:g}"


def _show_syncs(syncs: list[Sync]) -> None:
    for each in syncs:
        counts = f"received {_counts(each.received)}; sent {_counts(each.sent)}"
        terminal.line((f"{each.peer}: ", "bold"), counts)
        for side, tally in (("here", each.received), ("there", each.sent)):
            for reason in tally.reasons:
                terminal.warn(f"Refused {side}: {reason}")
        if each.error:
            terminal.complain(f"{each.peer}: {each.error}")


def _counts(tally: Tally) -> str:
    rest = {"held for review": tally.held, "refused": tally.refused}
    return ", ".join([f"{tally.applied:,}", *(f"{n:,} {what}" for what, n in rest.items() if n)])


def _show_candidates(found: list[Candidate]) -> None:
    terminal.table(["Name", "Address"], [[each.name, each.url] for each in found])
