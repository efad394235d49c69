"""Learning from reviewer comments."""
