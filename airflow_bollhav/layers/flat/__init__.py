"""Flat files as people save them, read the same way for every engine."""
