"""A small skill, and a fake model that does what the skill's text tells it to."""

import json
import re
from pathlib import Path

SKILL = """---
name: shelf-label
description: Writes shelf labels for a bakery. Use when asked for a 'price tag' or a label.
---

# Shelf label

Write the label that stands beside a product, for shoppers who read it in passing.

## Rules

- Name the product first.
"""

PRODUCTS = "rye spelt oat walnut fig olive onion sesame poppy lemon plum honey".split()

CHECKS = [
    {"type": "contains", "value": "Allergens:"},
    {"type": "max_words", "value": 12},
    {"type": "not_contains", "value": "heavenly"},
]


def cases(count=12, checks=CHECKS):
    return [
        {"id": n, "prompt": f"Label the {PRODUCTS[n % 12]}{n // 12 or ''} loaf.", "assertions": checks}
        for n in range(count)
    ]


def make_skill(folder, text=SKILL, evals=None):
    folder = Path(folder)
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(text.encode())
    suite = {"skill_name": folder.name, "evals": cases() if evals is None else evals}
    (folder / "evals" / "evals.json").write_text(json.dumps(suite, indent=2) + "\n")
    return folder.resolve()


def label(skill, prompt):
    """Long and without allergens, unless the skill says otherwise."""
    lines = [prompt.removeprefix("Label the ").capitalize()]
    if "Allergens:" in skill:
        lines.append("Allergens: wheat")
    if not re.search(r"\d+ words", skill):
        lines.append("Baked this morning in our own ovens from flour that is milled just up the road.")
    return "\n".join(lines)


def labeller(task):
    return label(task.skill, task.prompt)
