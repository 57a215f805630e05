"""How Sayso behaves near its limits and past them. docs/limits.md has the commands."""
