"""Find declarations in a folder, select them by tag, order them and report problems."""
