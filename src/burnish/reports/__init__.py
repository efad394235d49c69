"""Report files, rendered from the ledger."""
