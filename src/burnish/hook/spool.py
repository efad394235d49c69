"""The hook itself: reads one event, and leaves its records in a folder for the next command to take in."""

from __future__ import annotations

import json
import os
import sys
import time

from burnish.hook.recorder import Recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from burnish.hook.recorder import Data

FOLDER = "capture"
RECORDS, SESSIONS, DRAFTS = "records", "sessions", "drafts"
EVENTS = ("UserPromptSubmit", "UserPromptExpansion", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd")
OFF = "BURNISH_NO_CAPTURE"

_INTERRUPTED = b'"text":"[Request interrupted by user'
_TAIL_BYTES = 1_000_000


def run_hook() -> int:
    """Always 0, and silent: an agent shows what a hook prints, and obeys some exit codes."""
    try:
        if not sys.stdin.isatty():
            payload = sys.stdin.buffer.read()
            if not is_off():
                capture(json.loads(payload), os.path.join(home(), FOLDER))
    except BaseException:
        pass
    return 0


def is_off() -> bool:
    return os.environ.get(OFF, "").lower() not in ("", "0", "false")


def home() -> str:
    """`settings.home()`, without the imports that would double the time."""
    if chosen := os.environ.get("BURNISH_HOME"):
        return os.path.expanduser(chosen)
    if sys.platform == "linux":
        base = os.environ.get("XDG_DATA_HOME", "").strip()
        return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.local/share"), "burnish")
    if sys.platform == "darwin" and not os.environ.get("XDG_DATA_HOME"):
        return os.path.expanduser("~/Library/Application Support/burnish")
    import platformdirs

    return platformdirs.user_data_dir("burnish")


def capture(event: Data, folder: str) -> None:
    if event["hook_event_name"] not in EVENTS:
        return
    file = os.path.join(folder, SESSIONS, mark(event["session_id"]))
    before = _read_state(file)
    recorder = Recorder(dict(before), lambda path: os.path.exists(os.path.join(folder, DRAFTS, mark(path))))
    transcript, now = str(event.get("transcript_path") or ""), time.time_ns()
    stamp = f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(now // 10**9))}.{now // 1000 % 10**6:06}+00:00"
    turn_ends = event["hook_event_name"] in ("UserPromptSubmit", "SessionEnd")
    # No event tells of Esc being pressed. The turn just never stops, and the transcript has a mark.
    if turn_ends and before.get("run") and "asked" not in before and _interrupted(transcript, before.get("read", 0)):
        event = event | {"is_interrupt": True}
    records = recorder.feed(event, stamp)
    state = recorder.state
    if state.get("run") and (turn_ends or "read" not in state):
        state["read"] = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
    for record in records:
        if record["kind"] == "draft":
            _write(folder, DRAFTS, mark(record["path"]), record["path"])
    if records:
        _write(folder, RECORDS, f"{now}-{os.getpid()}.json", [r | {"transcript": transcript} for r in records])
    if state and state != before:
        _write(folder, SESSIONS, os.path.basename(file), state)
    elif before and not state:
        os.unlink(file)


def mark(text: str) -> str:
    """A file name for any text. `hashlib` takes longer to import than the hook takes to run."""
    return f"{int.from_bytes(text.encode(errors='replace')) % (2**127 - 25):032x}"


def _read_state(path: str) -> Data:
    try:
        with open(path, "rb") as stream:
            return dict(json.load(stream))
    except (OSError, ValueError, TypeError):
        return {}


def _interrupted(transcript: str, since: int) -> bool:
    if not os.path.isfile(transcript):
        return False
    with open(transcript, "rb") as stream:
        stream.seek(max(since, os.path.getsize(transcript) - _TAIL_BYTES))
        return _INTERRUPTED in stream.read(_TAIL_BYTES)


def _write(folder: str, part: str, name: str, data: object) -> None:
    """Whole or not at all, since hooks run side by side and a command may be reading."""
    for level in (os.path.dirname(folder), folder, os.path.join(folder, part)):
        os.makedirs(level, mode=0o700, exist_ok=True)
    partial = os.path.join(folder, part, f"{os.getpid()}.partial")
    with open(partial, "w", encoding="ascii") as stream:
        stream.write(json.dumps(data))
    os.replace(partial, os.path.join(folder, part, name))
