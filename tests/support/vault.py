"""A vault in git, in which a skill's outputs are logged and then corrected by their reader."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.skills import label

NAME_CHECK = [{"type": "contains", "value": "loaf"}]


def run_git(folder, *args):
    return subprocess.run(["git", "-C", folder, *args], capture_output=True, text=True, check=True).stdout.rstrip("\n")


class Vault:
    def __init__(self, folder, source=""):
        self.path, self.source = Path(folder).resolve(), source
        self.path.mkdir(parents=True, exist_ok=True)
        run_git(self.path, "init", "-q", "-b", "main")

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def write(self, name, text, append=False):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab" if append else "wb") as stream:
            stream.write(text.encode())
        return path

    def commit(self, name, text, message="Write a label"):
        self.write(name, text)
        run_git(self.path, "add", "--", name)
        run_git(self.path, "commit", "-qm", message)
        return run_git(self.path, "rev-parse", "--short", "HEAD")

    def log(self, result, extras="", *, skill="shelf-label", output="N/A", commit="N/A", date="2020-03-01", times=1):
        line = f"{date} | {skill} | write | {self.source} | {output} | commit:{commit} | {result} | {extras}\n"
        self.write(f"daily/skill-outcomes/{skill}.log", line * times, append=True)

    def corrected(self, change, product="barley", result="fail", message="Fix the label"):
        """Logs the label that the unimproved skill writes, and commits `change(label)` over it."""
        request, name = f"Label the {product} loaf.", f"labels/{product}.md"
        text = label("", request) + "\n"
        self.log(result, f'corrections=1 args="{request}"', output=name, commit=self.commit(name, text))
        return self.commit(name, change(text), message)

    def trace(self, *calls, session="s1", date="2020-03-01"):
        rows = [{"event": "skill_start"}, *({"event": "tool_call", "tool": t, "input": given} for t, given in calls)]
        common = {"ts": f"{date}T10:00:00Z", "skill": "shelf-label", "session": session}
        self.write("daily/skill-traces/shelf-label.jsonl", "".join(json.dumps(common | r) + "\n" for r in rows), True)

    @property
    def own_log(self):
        path = self.path / "daily/skill-outcomes/improve.log"
        return path.read_text().splitlines() if path.exists() else []


def with_allergens(text):
    return text + "Allergens: wheat\n"


def files_in(*folders):
    """Every byte that a user would see, and every commit and tag. The workspace is scratch."""
    paths = (p for folder in folders for p in Path(folder).rglob("*") if p.is_file())
    found = {p: p.read_bytes() for p in paths if not re.search(r"/\.git/|-workspace/", p.as_posix())}
    return found, [run_git(folder, "for-each-ref") for folder in folders if Path(folder, ".git").exists()]
