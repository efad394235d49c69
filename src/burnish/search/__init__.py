"""Screen proposals on the visible cases."""
