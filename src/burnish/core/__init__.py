"""Immutable records, edit application and statistics. No I/O."""
