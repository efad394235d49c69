"""How long `burnish hook` takes beside `python -c "import json, sqlite3"`. The target is at most twice.

    python benchmarks/hook_speed.py [REPEATS]

Each event arrives in the middle of a skill's run, when the hook has most to do. Exits 1 on a miss.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

TARGET = 2
REFERENCE = [sys.executable, "-c", "import json, sqlite3"]
HOOK = [str(Path(sys.executable).with_name("burnish")), "hook"]


def tool(name: str, **given: str) -> dict[str, object]:
    return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given}


START = tool("Skill", skill="memo", args="Announce the new opening hours")
SENTENCE = "The bakery opens at six on weekdays, and the rye sells out by nine. "
EVENTS = {
    "skill called": START,
    "tool call": tool("Bash", command="git status --short"),
    "draft of 5 KB": tool("Write", file_path="news.md", content=SENTENCE * 75),
    "draft of 40 KB": tool("Write", file_path="news.md", content=SENTENCE * 580),
    "correction": {"hook_event_name": "UserPromptSubmit", "prompt": "No, we open at seven on Mondays."},
    "other message": {"hook_event_name": "UserPromptSubmit", "prompt": "Now order the flour for next week."},
    "end of turn": {"hook_event_name": "Stop", "last_assistant_message": "Done."},
}


def timed(command: list[str], event: dict[str, object], home: str) -> tuple[float, float]:
    """Wall and CPU seconds."""
    payload = json.dumps(event | {"session_id": "one", "cwd": home}).encode()
    cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(command, input=payload, env=os.environ | {"BURNISH_HOME": home}, check=True)
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main(repeats: int) -> int:
    print(f"{'Event':16}{'hook ms':>9}{'python ms':>11}{'wall ratio':>12}{'CPU ratio':>11}")
    worst = 0.0
    for name, event in EVENTS.items():
        ours, theirs = [], []
        with tempfile.TemporaryDirectory() as home:
            for _ in range(repeats):
                timed(HOOK, START, home)
                theirs.append(timed(REFERENCE, event, home))
                ours.append(timed(HOOK, event, home))
            if len(list(Path(home).glob("capture/records/*.json"))) < repeats:
                sys.exit("The hook recorded nothing, so its time means nothing. Is BURNISH_NO_CAPTURE set?")
        (wall, cpu), (base_wall, base_cpu) = (map(median, zip(*runs, strict=True)) for runs in (ours, theirs))
        worst = max(worst, wall / base_wall)
        print(f"{name:16}{wall * 1000:9.1f}{base_wall * 1000:11.1f}{wall / base_wall:12.2f}{cpu / base_cpu:11.2f}")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 40))
