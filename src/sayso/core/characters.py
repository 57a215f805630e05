"""The characters that no store accepts, and those that no name may hold."""

import re

from sayso.core import limits

# PostgreSQL cannot hold NUL, nor UTF-8 a lone surrogate. Every store refuses both, to be alike.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
UNFIT_IN_A_NAME = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def storable(text: str, replacement: str = "\ufffd") -> str:
    """Mend text that comes from where nobody could be asked to."""
    return UNSTORABLE.sub(replacement, text)


def as_name(text: str, length: int = limits.NAME) -> str:
    """Make one line of any text. It may come out empty."""
    return " ".join(UNFIT_IN_A_NAME.sub(" ", text).split())[:length].strip()
