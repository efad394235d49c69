"""Agent CLIs as back ends, and the runners that work in a scratch project."""
