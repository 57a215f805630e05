"""`sayso graph`."""

from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import outcome_line
from sayso.cli.invocation import Invocation
from sayso.core import limits
from sayso.core.governance_records import Mention
from sayso.core.names import short_id
from sayso.core.paging import pages
from sayso.core.records import GraphReceipt, Knower, Relation

Source = Annotated[str, typer.Argument(metavar="SOURCE", help="An entity, such as person/ada.")]
Verb = Annotated[str, typer.Argument(metavar="RELATION", help="Such as leads.")]
Target = Annotated[str, typer.Argument(metavar="TARGET", help="An entity, such as project/atlas.")]
Alias = Annotated[str, typer.Argument(metavar="ALIAS", help="The other name, as type/id.")]


def register(app: typer.Typer) -> None:
    graph = group(app, "graph", "Relate entities, and give them aliases.")
    for body in (relate, unrelate, related, alias, unalias, aliases, who_knows):
        command(graph)(body)
    for listing in (entities, mentions, named_in, proposals):
        command(graph)(listing)


def relate(
    run: Invocation,
    source: Source,
    relation: Verb,
    target: Target,
    everywhere: arg.Everywhere = False,
    trust: arg.Trust = None,
    metadata: arg.Metadata = None,
) -> None:
    """Record a relation between two entities.

    Examples:
      sayso graph relate person/ada leads project/atlas
    """
    details = arg.metadata_of(metadata)
    receipt = run.memory.graph.relate(
        source, relation, target, metadata=details, trust=trust, everywhere=everywhere
    )
    run.print(receipt, _show_receipt)


def unrelate(run: Invocation, source: Source, relation: Verb, target: Target) -> None:
    """Remove a relation.

    Examples:
      sayso graph unrelate person/ada leads project/atlas
    """
    run.print(run.memory.graph.unrelate(source, relation, target), _show_receipt)


def related(
    run: Invocation,
    entity: arg.Entity,
    depth: Annotated[int, typer.Option(metavar="N", help="How many steps to follow.")] = 1,
    relation: Annotated[str | None, arg.text_option("NAME", "Follow only this relation.")] = None,
) -> None:
    """List the relations around an entity.

    Examples:
      sayso graph related project/atlas --depth 2
    """
    relations = run.memory.graph.related(entity, depth=depth, relation=relation)
    run.print(relations, _show_relations, empty=run.nothing("relations"))


def alias(
    run: Invocation, alias: Alias, entity: arg.Entity, everywhere: arg.Everywhere = False
) -> None:
    """Give an entity another name.

    Examples:
      sayso graph alias person/countess person/ada
    """
    run.print(run.memory.graph.alias(alias, entity, everywhere=everywhere), _show_receipt)


def unalias(run: Invocation, alias: Alias) -> None:
    """Make an alias an entity of its own again.

    Examples:
      sayso graph unalias person/countess
    """
    run.print(run.memory.graph.unalias(alias), _show_receipt)


def aliases(run: Invocation, entity: arg.Entity) -> None:
    """List an entity's other names.

    Examples:
      sayso graph aliases person/ada
    """
    run.print(run.memory.graph.aliases(entity), _show_relations, empty=run.nothing("aliases"))


def who_knows(run: Invocation, entity: arg.Entity) -> None:
    """List who has stated facts of an entity.

    Examples:
      sayso graph who-knows project/atlas
    """
    run.print(run.memory.graph.who_knows(entity), _show_knowers, empty=run.nothing("facts"))


def entities(run: Invocation, limit: arg.Limit = 1000) -> None:
    """List the entities that have a fact, a relation or an alias.

    Examples:
      sayso graph entities
    """
    names = pages(run.memory.graph.entities, limit)
    run.print(names, lambda _: terminal.line("\n".join(names)), empty=run.nothing("entities"))


def mentions(run: Invocation, entity: arg.Entity, limit: arg.Limit = 50) -> None:
    """Show where notes, documents and turns name an entity.

    Examples:
      sayso graph mentions project/atlas
    """
    found = run.memory.graph.mentions(entity, limit=limit or limits.PAGE)
    run.print(found, _show_mentions, empty=run.nothing("mentions"))


def named_in(run: Invocation, id: arg.Id) -> None:
    """Show the entities that a memory names.

    Examples:
      sayso graph named-in 3f9a01c2
    """
    run.print(run.memory.graph.named_in(id), _show_mentions, empty="It names no entity.")


def proposals(run: Invocation, limit: arg.Limit = 50) -> None:
    """Show entities that recent text names, and that have no fact or relation yet.

    Examples:
      sayso graph proposals
    """
    found = run.memory.graph.proposals(limit=limit or limits.PAGE)
    run.print(found, _show_mentions, empty=run.nothing("new entities"))


def _show_mentions(found: list[Mention]) -> None:
    for each in found:
        about = f" in a {each.kind} by {each.author} (trust {each.trust:g})"
        about += f", with {', '.join(each.alongside)}" * bool(each.alongside)
        name = each.entity if each.known else f"{each.entity} (proposed)"
        terminal.line((short_id(each.memory), "cyan"), " ", (name, "bold"), (about, "dim"))
        terminal.indented(each.evidence)


def _show_receipt(receipt: GraphReceipt) -> None:
    outcome_line(receipt.outcome, receipt.reason)
    edge = receipt.relation
    terminal.indented(edge.source, (f" {edge.relation} ", "bold"), edge.target)


def _show_relations(relations: list[Relation]) -> None:
    rows = (
        (str(r.depth), r.source, r.relation, r.target, f"{r.author} (trust {r.trust:g})")
        for r in relations
    )
    terminal.table(("Depth", "Source", "Relation", "Target", "Said by"), rows)


def _show_knowers(knowers: list[Knower]) -> None:
    terminal.table(("Author", "Keys"), ((each.author, ", ".join(each.keys)) for each in knowers))
