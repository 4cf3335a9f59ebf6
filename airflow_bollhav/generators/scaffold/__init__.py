"""A new project that runs as it is: what `bollhav init` writes."""
