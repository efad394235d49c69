"""How long `burnish lint` takes on a repository of many skills.

    python benchmarks/lint.py [FOLDER]

With a FOLDER, the repository is made of copies of the SKILL.md files below it. Otherwise the skills are
generated, at 11 KB each. Each copy differs from the others, so that nothing is served from a cache.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

SIZES = (250, 1000, 4000)


def generated(most_rules: int) -> str:
    rule = "- Keep each **label** short, and name the `product` first, as [the guide](references/guide.md) says.\n"
    prose = "Shoppers read a label in passing, so it has to work at a glance. " * 5
    sections = (
        f"## Part {n}\n\n{prose}\n\n{rule * (most_rules if n == 3 else 5)}\n```\nRye 4.20\n```\n\n" for n in range(12)
    )
    return "---\nname: label\ndescription: Writes shelf labels.\n---\n\n# Labels\n\n" + "".join(sections)


def measure(texts: list[str], count: int) -> tuple[float, float, int]:
    """Seconds on the clock, seconds of CPU, and findings, for a whole process."""
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(islice(cycle(texts), count)):
            root = Path(folder, f"group-{number // 50}", f"skill-{number}")
            (root / "references").mkdir(parents=True)
            (root / "SKILL.md").write_text(f"{text}\nCopy {number}.\n", encoding="utf-8")
            (root / "references" / "guide.md").write_text("# Guide\n\nName the grain.\n")
        started, before = time.perf_counter(), os.times()
        done = subprocess.run([sys.executable, "-m", "burnish", "lint", folder, "--json"], capture_output=True)
        wall, after = time.perf_counter() - started, os.times()
    result = json.loads(done.stdout)
    assert len(result["skills"]) == count
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return wall, cpu, result["errors"] + result["warnings"]


def main() -> None:
    paths = sorted(Path(sys.argv[1]).rglob("SKILL.md")) if sys.argv[1:] else []
    texts = [path.read_text(encoding="utf-8") for path in paths] or [generated(5), generated(9)]
    print("| Skills | Wall (s) | CPU (s) | CPU per skill (ms) | Findings |\n|---|---|---|---|---|")
    for count in SIZES:
        wall, cpu, findings = measure(texts, count)
        print(f"| {count:,} | {wall:.1f} | {cpu:.1f} | {1000 * cpu / count:.1f} | {findings:,} |", flush=True)


if __name__ == "__main__":
    main()
