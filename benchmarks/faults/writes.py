"""Writes whose whole content follows from their names, so that any process can check them."""

from dataclasses import dataclass
from random import Random
from typing import Any

import sayso

AGENT = "writer"
KINDS = ("note", "batch", "fact", "document", "turns")

_LARGEST_BATCH = 8
_WORDS_PER_TEXT = 12
_DOCUMENT_SECTIONS = 4
_WORDS = [
    *(f"{start}{end}" for start in ("bal", "cor", "dun", "fen", "gil") for end in "aeiou"),
    *("café", "naïve", "東京", "Ærø", "🚚"),
]


@dataclass(frozen=True)
class Write:
    """One call. `size` counts its memories, or a document's sections."""

    name: str
    kind: str
    size: int
    tenant: str = "default"

    @classmethod
    def random(cls, dice: Random, kind: str = "", size: int = 0, **where: str) -> "Write":
        kind = kind or dice.choice(KINDS)
        usual = {"note": 1, "fact": 1, "document": _DOCUMENT_SECTIONS}
        size = size or usual.get(kind) or dice.randint(2, _LARGEST_BATCH)
        return cls("q" + "".join(dice.choices("bcdfghjkmnpqrtvwxz", k=10)), kind, size, **where)

    @property
    def texts(self) -> list[str]:
        dice = Random(self.name)
        lines = [
            " ".join([self.name, *dice.choices(_WORDS, k=_WORDS_PER_TEXT)])
            for _ in range(self.size)
        ]
        if self.kind == "document":
            return ["\n\n".join(f"# Part {n}\n\n{line}" for n, line in enumerate(lines))]
        return lines

    def described(self, place: int) -> dict[str, Any]:
        return {
            "source": f"origin of {self.kind}",
            "tags": [self.kind],
            "metadata": {"write": self.name, "place": place},
        }

    def perform(self, memory: sayso.Sayso) -> list[sayso.Receipt] | list[sayso.ImportedItem]:
        """Doing it again is a retry, since it has the same request ids."""
        items = [
            {"text": text, "request_id": f"{self.name}-{place}", **self.described(place)}
            for place, text in enumerate(self.texts)
        ]
        match self.kind:
            case "note":
                return [memory.remember(**items[0])]
            case "batch":
                return memory.remember_many(items)
            case "import":
                notes = [{"kind": "note", **item} for item in items]
                for note in notes:
                    del note["request_id"]  # An import knows its repeats by their content.
                return memory.import_many(notes)
            case "turns":
                return memory.threads.extend("talk", items)
            case "document":
                return [memory.documents.put(self.name, **items[0])]
        value = items[0].pop("text")
        return [memory.facts.set(f"parcel/{self.name}", "label", value, **items[0])]

    def is_whole(self, place: int, found: sayso.Memory) -> bool:
        said = found.value if isinstance(found, sayso.Fact) else found.text
        described = {"source": found.source, "tags": list(found.tags), "metadata": found.metadata}
        # A peer's author has the peer's name after its own.
        author = found.author.partition("@")[0]
        return (said, described, author) == (self.texts[place], self.described(place), AGENT)
