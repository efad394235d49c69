"""SQLite record of every trial, piece of evidence, proposal, verdict and change."""
