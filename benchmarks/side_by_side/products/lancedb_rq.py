"""LanceDB's hybrid search, with the vector index that its docs advise for filtered searches."""

from lancedb.index import IvfRq

from side_by_side.products import lancedb_hnsw


class Store(lancedb_hnsw.Store):
    vector_index = IvfRq(distance_type="cosine")
