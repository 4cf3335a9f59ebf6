"""Files that we write for a project: its scaffold, DAGs, scripts, notebook, documentation, DDL."""
