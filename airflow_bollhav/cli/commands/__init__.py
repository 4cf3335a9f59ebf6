"""One module per command. Each imports what is heavy only once it runs."""
