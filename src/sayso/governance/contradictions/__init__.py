"""Tell whether two notes say the same thing but for one point on which both cannot be right."""

from sayso.governance.contradictions.comparing import contradiction, stances_of

__all__ = ["contradiction", "stances_of"]
