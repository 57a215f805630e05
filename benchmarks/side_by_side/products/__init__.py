"""Each product is a module with a class `Store`, which runs in that product's own environment."""

from importlib import import_module
from typing import NamedTuple

TOP = 10
DIMENSIONS = 384


class Product(NamedTuple):
    title: str
    is_hybrid: bool
    requirements: tuple[str, ...] = ()


SAYSO = "sayso"
PRODUCTS = {
    SAYSO: Product("Sayso", True),
    "lancedb_hnsw": Product("LanceDB, HNSW", True, ("lancedb==0.42.1",)),
    "lancedb_rq": Product("LanceDB, RaBitQ", True, ("lancedb==0.42.1",)),
    "mem0": Product(
        "mem0",
        True,
        ("mem0ai[nlp]==2.2.1", "qdrant-client==1.21.0", "fastembed==0.10.0", "spacy==3.8.21"),
    ),
    "chroma": Product("Chroma", False, ("chromadb==1.5.9",)),
    "langgraph": Product(
        "LangGraph", False, ("langgraph-checkpoint-sqlite==3.2.0", "sqlite-vec==0.1.9")
    ),
}


class Base:
    """Opened with a folder and an embedder. Searches return the texts of the top hits."""

    def add(self, records: list) -> None:
        raise NotImplementedError

    def finish_loading(self) -> None:
        """Build whatever indexes the product leaves to its user."""

    def tidy(self) -> None:
        """Do what the product asks its user to do after many small writes."""

    def search(self, query: str, project: str | None = None) -> list[str]:
        raise NotImplementedError

    def nearest(self, query: str) -> list[str] | None:
        """Search by vector alone, or return None if the product cannot for this query."""
        return self.search(query)

    def add_keyed(self, record) -> object:
        """Store a record, and return the key by which `get` finds it."""
        self.add([record])
        return record

    def get(self, key: object) -> str:
        raise NotImplementedError

    def close(self) -> None:
        pass


def open_store(product: str, folder, embedder) -> Base:
    return import_module(f"{__name__}.{product}").Store(folder, embedder)
