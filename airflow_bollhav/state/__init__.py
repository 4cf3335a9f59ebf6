"""State tables, the ledger, locks and migrations."""
