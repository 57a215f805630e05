"""LanceDB's hybrid search, with the vector index that its docs give for recall at low latency."""

from datetime import timedelta

import lancedb
import pyarrow as pa
from lancedb.index import FTS, Bitmap, BTree, HnswSq

from side_by_side.products import DIMENSIONS, TOP, Base

_SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "text": pa.string(),
        "project": pa.string(),
        "vector": pa.list_(pa.float32(), DIMENSIONS),
    }
)
# Below this a plain scan is about as quick, and exact.
_ROWS_WORTH_AN_INDEX = 5_000


class Store(Base):
    vector_index = HnswSq(distance_type="cosine")

    def __init__(self, folder, embedder):
        self._embed = embedder.embed
        self._table = lancedb.connect(folder).create_table(
            "memories", schema=_SCHEMA, exist_ok=True
        )

    def add(self, records):
        numbers, texts, projects = map(list, zip(*records, strict=True))
        vectors = pa.FixedSizeListArray.from_arrays(self._embed(texts).ravel(), DIMENSIONS)
        self._table.add(pa.table([numbers, texts, projects, vectors], schema=_SCHEMA))

    def finish_loading(self):
        self.tidy()
        indexes = {"text": FTS(), "project": Bitmap(), "id": BTree()}
        if self._table.count_rows() >= _ROWS_WORTH_AN_INDEX:
            indexes["vector"] = self.vector_index
        for column, config in indexes.items():
            self._table.create_index(column, config=config)

    def tidy(self):
        self._table.optimize(cleanup_older_than=timedelta())

    def search(self, query, project=None):
        search = self._table.search(query_type="hybrid").vector(self._embed([query])[0]).text(query)
        if project:
            search = search.where(f"project = '{project}'", prefilter=True)
        return self._texts(search)

    def nearest(self, query):
        return self._texts(self._table.search(self._embed([query])[0]))

    def _texts(self, search):
        found = search.distance_type("cosine").select(["text"]).limit(TOP).to_arrow()
        return found["text"].to_pylist()

    def get(self, record):
        search = self._table.search().where(f"id = {record.number}")
        return search.select(["text"]).limit(1).to_arrow()["text"][0].as_py()
