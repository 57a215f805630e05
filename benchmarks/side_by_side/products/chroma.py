"""Chroma's persistent client, with its default HNSW index. Locally it searches by vector only."""

import chromadb

from side_by_side.products import TOP, Base


class Store(Base):
    def __init__(self, folder, embedder):
        self._embed = embedder.embed
        self._client = chromadb.PersistentClient(
            folder, chromadb.Settings(anonymized_telemetry=False)
        )
        self._collection = self._client.get_or_create_collection(
            "memories", embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )

    def add(self, records):
        texts = [record.text for record in records]
        self._collection.add(
            ids=[str(record.number) for record in records],
            documents=texts,
            embeddings=self._embed(texts),
            metadatas=[{"project": record.project} for record in records],
        )

    def search(self, query, project=None):
        return self._collection.query(
            query_embeddings=self._embed([query]),
            n_results=TOP,
            where={"project": project} if project else None,
            include=["documents"],
        )["documents"][0]

    def get(self, record):
        return self._collection.get(str(record.number), include=["documents"])["documents"][0]

    def close(self):
        self._client.close()
