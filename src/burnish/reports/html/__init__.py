"""A run as one self-contained page. The review page shows the same sections in the same style."""
