"""Each module is one command that prints a table. `docs/benchmarks.md` has the commands and the figures."""
