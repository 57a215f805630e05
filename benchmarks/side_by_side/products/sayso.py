"""Sayso with its default settings, used by an ordinary agent."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

import sayso
from side_by_side.products import TOP, Base

# Loaded memories are spread over this much of the past, so that searches pay for fading.
HISTORY = timedelta(days=730)

# `feedback` reorders this many of the most similar, which is undone here.
_REORDERED = 20
_OF_SIMILARITY = {"meaning", "topic", "feedback"}


class Store(Base):
    def __init__(self, folder, embedder):
        self.ago = timedelta()
        self.memory = sayso.open(
            folder, embedder=embedder, clock=lambda: datetime.now(UTC) - self.ago
        )

    def add(self, records):
        # A call writes to one project.
        for project, run in groupby(records, lambda record: record.project):
            memory, texts = self.memory.using(project=project), [record.text for record in run]
            receipts = memory.remember_many(texts) if texts[1:] else [memory.remember(texts[0])]
            if any(receipt.outcome != "created" or receipt.warnings for receipt in receipts):
                raise RuntimeError(f"Not all of a batch was stored and embedded: {receipts[0]}")

    def finish_loading(self):
        self.ago = timedelta()

    def search(self, query, project=None, limit=TOP):
        memory = self.memory.using(project=project) if project else self.memory
        return _texts(memory.search(query, limit=limit))

    def nearest(self, query):
        # Before the first day nothing has faded. A date, or "when", still brings other signals.
        self.ago = 2 * HISTORY
        hits = self.memory.search(query, limit=_REORDERED, mode="semantic")
        self.ago = timedelta()
        if any(hit.why.keys() - _OF_SIMILARITY for hit in hits):
            return None
        hits.sort(key=lambda hit: -hit.why.get("meaning", 0))
        return _texts(hits)[:TOP]

    def add_keyed(self, record):
        entity = f"item/{record.number}"
        self.memory.using(project=record.project).facts.set(entity, "summary", record.text)
        return self.memory.using(project=record.project), entity

    def get(self, key):
        memory, entity = key
        return memory.facts.get(entity, "summary").value

    def close(self):
        self.memory.close()


def _texts(hits):
    if hits.warnings:
        raise RuntimeError(hits.warnings)
    return [hit.memory.text for hit in hits]
