"""Listing disputes, and the owner's rulings on them."""

from functools import partial
from typing import Annotated, Any

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.display import counted, said_by, show_receipt, value_text, when
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.records import Claim, Dispute, Receipt


class _Quit(Exception):
    """The person has had enough, or input has ended."""


def register(app: typer.Typer) -> None:
    command(app)(disputes)
    command(app)(resolve)


def disputes(run: Invocation, limit: arg.Limit = 100) -> None:
    """List the facts and notes that await a ruling.

    Examples:
      sayso disputes --all-projects
    """
    found = pages(run.memory.disputes.list, limit)
    run.print(found, _show_disputes, empty=run.nothing("open disputes"))


def resolve(
    run: Invocation,
    id: Annotated[str | None, typer.Argument(metavar="ID", help="One dispute's id.")] = None,
    claim: Annotated[str | None, arg.text_option("ID", "Uphold this claim.")] = None,
    value: Annotated[str | None, arg.text_option("VALUE", "Set this value.", "--value")] = None,
    as_text: arg.AsText = False,
    as_json: arg.AsJson = False,
    keep_both: Annotated[
        bool, typer.Option("--keep-both", help="Rule that the notes do not contradict each other.")
    ] = False,
    precedent: Annotated[
        bool, typer.Option("--precedent", help="Settle later disputes of this kind alike.")
    ] = False,
    request_id: arg.RequestId = None,
) -> None:
    """Rule on disputes (owner).

    With neither --claim nor --value, it shows each open dispute and asks what should stand.

    Examples:
      sayso resolve
      sayso resolve 3f9a01c2 --claim 77b0e4d1 --precedent
      sayso resolve 3f9a01c2 --value 2027-04-01
    """
    verdict = arg.given(claim=claim, keep_both=keep_both or None)
    if value is not None:
        verdict["value"] = arg.value_of(arg.text_of(value), as_text=as_text, as_json=as_json)
    if not (verdict or precedent):
        _review(run, id)
    elif id is None or len(verdict) != 1:
        raise InvalidInput(
            "Give a dispute's ID and one of --claim, --value and --keep-both, or no option at all."
        )
    else:
        rule = partial(run.memory.disputes.resolve, precedent=precedent, request_id=request_id)
        run.print(rule(id, **verdict), show_receipt)


def _review(run: Invocation, only: str | None) -> None:
    run.require_owner("rule on disputes")
    waiting = [
        each
        for each in pages(run.memory.disputes.list)
        if only is None or only.lower() in (each.id, short_id(each.id))
    ]
    if only is not None and not waiting:
        raise NotFound(f"No open dispute has the id {only!r}.")
    receipts: list[Receipt] = []
    try:
        for number, dispute in enumerate(waiting, start=1):
            terminal.remark(f"\nDispute {number} of {len(waiting)}")
            if receipt := _settle(run, dispute.id):
                receipts.append(receipt)
                if not run.json:
                    run.print(receipt, show_receipt)
    except _Quit:
        pass
    if run.json:
        terminal.print_json(receipts)
    settled = f"Settled {len(receipts)} of {counted(len(waiting), 'dispute')}."
    terminal.remark(settled if waiting else run.nothing("open disputes"))


def _settle(run: Invocation, dispute_id: str) -> Receipt | None:
    """Agents write while a person thinks, and a ruling must not dismiss a claim unseen."""
    while dispute := _current(run, dispute_id):
        _show_dispute(dispute, stderr=True)
        if (verdict := _ask_verdict(dispute)) is None:
            return None
        latest = _current(run, dispute_id)
        if latest is None or latest.claims != dispute.claims:
            terminal.warn("This dispute has changed meanwhile, so your answer was not applied.")
            continue
        try:
            return run.memory.disputes.resolve(dispute_id, **verdict)
        except InvalidInput as error:
            terminal.complain(str(error))
    terminal.remark("It is no longer open.")
    return None


def _current(run: Invocation, dispute_id: str) -> Dispute | None:
    found = pages(run.memory.disputes.list)
    return next((each for each in found if each.id == dispute_id), None)


def _ask_verdict(dispute: Dispute) -> dict[str, Any] | None:
    """Return the arguments of a ruling, or None to skip."""
    claims = {str(number): claim for number, claim in enumerate(dispute.claims, start=1)}
    numbers = f"1-{len(claims)}"
    both = " [b]oth," if dispute.notes else ""
    while True:
        answer = _ask(
            f"[k]eep, take [{numbers}],{both} type a [v]alue, [p]recedent, [s]kip, [q]uit:"
        )
        match answer.strip().lower():
            case "k" | "keep":
                return {"claim": claims["1"].id}
            case number if number in claims:
                return {"claim": claims[number].id}
            case "b" | "both" if dispute.notes:
                return {"keep_both": True}
            case "v" | "value":
                if typed := _ask("Value (empty to go back):").strip():
                    return {"value": arg.value_of(typed, as_text=bool(dispute.notes))}
            case "p" | "precedent":
                terminal.remark(f"The claim stands, and {_reach_of_precedent(dispute)}.")
                if chosen := claims.get(_ask(f"Which claim [{numbers}]?").strip()):
                    return {"claim": chosen.id, "precedent": True}
            case "s" | "skip":
                return None
            case "q" | "quit":
                raise _Quit


def _reach_of_precedent(dispute: Dispute) -> str:
    if dispute.entity is None:
        return "later disputes of this kind are settled alike"
    scope = f"{dispute.key} of every {dispute.entity.partition('/')[0]}"
    return f"its author decides the {scope} from now"


def _ask(question: str) -> str:
    if (answer := terminal.ask(question)) is None:
        raise _Quit
    return answer


def _show_disputes(found: list[Dispute]) -> None:
    for dispute in found:
        _show_dispute(dispute)


def _show_dispute(dispute: Dispute, *, stderr: bool = False) -> None:
    project = f" · {dispute.project}" if dispute.project else ""
    subject = f" notes ({dispute.kind})" if dispute.notes else f" {dispute.entity} {dispute.key}"
    terminal.line((short_id(dispute.id), "cyan"), (subject, "bold"), project, stderr=stderr)
    for number, claim in enumerate(dispute.claims, start=1):
        standing = " (stands meanwhile)" if number == 1 else ""
        choice = f"{number}. {value_text(claim.value)}"
        claim_id = f" · claim {short_id(claim.id)}"
        terminal.indented((choice, "bold"), (standing, "green"), (claim_id, "dim"), stderr=stderr)
        terminal.indented((f"   {_grounds(claim)}", "dim"), stderr=stderr)


def _grounds(claim: Claim) -> str:
    dated = f" · true from {when(claim.valid_from)}" if claim.valid_from else ""
    return f"{said_by(claim)} · confidence {claim.confidence}{dated} · {when(claim.recorded_at)}"
