"""Read-only questions about state, which the coverage page and the terminal share."""
