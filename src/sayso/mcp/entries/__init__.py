"""How each kind of record looks in a reply: one line of text, and the same as data.

A new kind of record needs one function under `@describe.register`.
"""

from sayso.mcp.entries import team  # noqa: F401  Registers its entries.
from sayso.mcp.entries.layout import Entry, entry_for
from sayso.mcp.entries.memories import Related, piece_of

__all__ = ["Entry", "Related", "entry_for", "piece_of"]
