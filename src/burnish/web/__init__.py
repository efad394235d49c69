"""The local review page. Presentation only."""
