"""Frozen declarations, intervals, tags and contracts. Nothing here does I/O."""
