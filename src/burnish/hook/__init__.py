"""`burnish hook`. It runs after every tool call of an agent, so it imports only what Python starts with,
`json`, and `core.secrets`: no `typing`, `pathlib` or `dataclasses`."""
