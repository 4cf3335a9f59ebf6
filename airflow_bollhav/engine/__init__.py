"""Set up a model and run its units. Every door comes through here."""
