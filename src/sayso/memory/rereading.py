"""The second look that `rerank=True` asks for: a cross-encoder reads the best candidates."""

import math

from sayso.core.records import AnyMemory, Document, Turn
from sayso.memory.view import View
from sayso.providers.reranking import Reranker
from sayso.search.block import Block
from sayso.search.pool import turns
from sayso.search.ranking import Match

CANDIDATES = 30

# Alone the model ranks worse than in a blend: it knows nothing of dates or trust.
_WEIGHT = 0.4

# What a turn answers is at the end of the turn before it.
_LEAD_IN_CHARACTERS = 160
# A short query leaves the model room for the text.
_QUERY_CHARACTERS = 400


def readings(view: View, block: Block, found: list[tuple[AnyMemory, Match]]) -> dict[str, str]:
    """Return what the model is to read of each match, by the id under which it was ranked."""
    spoken = turns(block)
    in_slot = dict(zip(block["slot"][spoken].tolist(), block["memory_id"][spoken], strict=True))
    before = {
        match.memory_id: in_slot[slot].decode()
        for memory, match in found
        if isinstance(memory, Turn) and (slot := int(block["slot"][match.row]) - 1) in in_slot
    }
    rows = view.memories_by_id(before.values())
    earlier = {each.id: each for each in view.records(list(rows.values()))}
    texts = {}
    for memory, match in found:
        start, stop = match.spans[0]
        passage = memory.text[start:stop] if memory.id == match.memory_id else memory.text
        lines = [_headed(memory, passage)]
        if lead_in := earlier.get(before.get(match.memory_id, "")):
            lines.insert(0, _headed(lead_in, lead_in.text[-_LEAD_IN_CHARACTERS:]))
        texts[match.memory_id] = "\n".join(lines)
    return texts


def lifts(reranker: Reranker, query: str, texts: dict[str, str]) -> dict[str, float]:
    """Return what to add to each score. None is negative, so what was not read stays below."""
    logits = reranker.score(query[:_QUERY_CHARACTERS], list(texts.values()))
    above_least = logits - logits.min(initial=math.inf)
    return dict(zip(texts, (_WEIGHT * above_least).tolist(), strict=True))


def _headed(memory: AnyMemory, passage: str) -> str:
    if isinstance(memory, Turn) and memory.speaker:
        return f"{memory.speaker}: {passage}"
    if isinstance(memory, Document) and not passage.startswith(memory.title):
        return f"{memory.title}: {passage}"
    return passage
