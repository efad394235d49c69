"""Turn failures and patterns into proposals."""
