"""LangGraph's SQLite store, which scans its vectors with sqlite-vec and has no keyword search."""

from contextlib import ExitStack

from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore

from side_by_side.products import DIMENSIONS, TOP, Base


class Store(Base):
    def __init__(self, folder, embedder):
        folder.mkdir(parents=True, exist_ok=True)
        # The documented key is `fields`, but this version reads `text_fields`.
        index = {
            "dims": DIMENSIONS,
            "embed": lambda texts: embedder.embed(texts).tolist(),
            "text_fields": ["text"],
        }
        self._ends = ExitStack()
        self._store = self._ends.enter_context(
            SqliteStore.from_conn_string(str(folder / "store.db"), index=index)
        )
        self._store.setup()

    def add(self, records):
        self._store.batch([PutOp(*_key(record), {"text": record.text}) for record in records])

    def search(self, query, project=None):
        namespace = ("memories", project) if project else ("memories",)
        return [hit.value["text"] for hit in self._store.search(namespace, query=query, limit=TOP)]

    def get(self, record):
        return self._store.get(*_key(record)).value["text"]

    def close(self):
        self._ends.close()


def _key(record):
    return ("memories", record.project), str(record.number)
