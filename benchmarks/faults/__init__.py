"""Faults done to real stores, each followed by a check of all that was acknowledged."""
