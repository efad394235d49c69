"""Programs and services that are not models: git, GitHub, notifications."""
