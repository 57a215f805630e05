"""mem0 with BM25, spaCy's lemmas and its default embedded Qdrant. No language model is called."""

from itertools import groupby

from fastembed import SparseTextEmbedding
from mem0 import Memory
from spacy.lang.en.stop_words import STOP_WORDS

from side_by_side.products import DIMENSIONS, TOP, Base

_USER = "everyone"


class _Embedder:
    def __init__(self, embedder):
        self._embed = embedder.embed

    def embed(self, text, memory_action=None):
        return self.embed_batch([text])[0]

    def embed_batch(self, texts, memory_action=None):
        return self._embed(texts).tolist()


class Store(Base):
    def __init__(self, folder, embedder):
        folder.mkdir(parents=True, exist_ok=True)
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": {**qdrant, "on_disk": True}},
                "history_db_path": str(folder / "history.db"),
                "llm": unused,
                "embedder": unused,
            }
        )
        self._memory.embedding_model = _Embedder(embedder)
        # All that the encoder would download is a list of stop words. spaCy's stands in for it.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(folder), stopwords=STOP_WORDS
        )

    def add(self, records):
        results = []
        for project, run in groupby(records, lambda record: record.project):
            messages = [{"role": "user", "content": record.text} for record in run]
            results += self._memory.add(messages, user_id=_USER, run_id=project, infer=False)[
                "results"
            ]
        return results

    def search(self, query, project=None):
        # It refuses a search that has no filter.
        filters = {"run_id": project} if project else {"user_id": _USER}
        found = self._memory.search(query, top_k=TOP, filters=filters, threshold=0)
        return [hit["memory"] for hit in found["results"]]

    def nearest(self, query):
        vector = self._memory.embedding_model.embed(query)
        return [hit.payload["data"] for hit in self._memory.vector_store.search(query, vector, TOP)]

    def add_keyed(self, record):
        return self.add([record])[0]["id"]

    def get(self, key):
        return self._memory.get(key)["memory"]

    def close(self):
        self._memory.vector_store.client.close()
        self._memory.close()
