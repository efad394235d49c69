"""Conversations as Claude Code's hooks and transcripts report them."""

import json
from datetime import UTC, datetime, timedelta

from burnish import settings
from burnish.hook import spool

DRAFT = (
    "We are thrilled to announce that the bakery now opens at six on weekdays. Come early for the rye, which "
    "sells out before nine, and stay for a coffee.\n"
)


class Conversation:
    """Each step is given to the hook, unless `hooked` is False, and is written to the transcript."""

    def __init__(self, project, session="one", *, hooked=True, start=datetime(2026, 3, 2, tzinfo=UTC)):
        self.project, self.session, self.hooked, self._time = project, session, hooked, start
        self.transcript = settings.home().parent / ".claude" / "projects" / "bakery" / f"{session}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    def says(self, prompt):
        self._event("UserPromptSubmit", prompt=prompt)
        return self._row("user", prompt)

    def types(self, skill, args):
        self._event("UserPromptSubmit", prompt=f"/{skill} {args}")
        self._event("UserPromptExpansion", command_name=skill, command_args=args)
        return self._row("user", f"<command-name>/{skill}</command-name>\n<command-args>{args}</command-args>")

    def calls(self, skill, args=""):
        return self.uses("Skill", {"skill": skill, "args": args})

    def uses(self, tool, given, response=None):
        call = f"call-{self._time}"
        self._row("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        self._event("PostToolUse", tool_name=tool, tool_input=given, tool_response=response)
        return self._row("user", [{"type": "tool_result", "tool_use_id": call}], toolUseResult=response)

    def writes(self, name, text=DRAFT):
        path = self.project / name
        before = path.read_text() if path.exists() else None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return self.uses("Write", {"file_path": str(path), "content": text}, {"originalFile": before})

    def edits(self, name, old, new):
        path = self.project / name
        before = path.read_text()
        path.write_text(before.replace(old, new, 1))
        return self.uses(
            "Edit", {"file_path": str(path), "old_string": old, "new_string": new}, {"originalFile": before}
        )

    def stops(self, message="Done."):
        self._row("assistant", [{"type": "text", "text": message}])
        self._event("Stop", last_assistant_message=message)
        return self

    def is_interrupted(self):
        return self._row("user", [{"type": "text", "text": "[Request interrupted by user]"}])

    def ends(self):
        self._event("SessionEnd", reason="other")
        return self

    def _event(self, name, **fields):
        if self.hooked:
            where = {"session_id": self.session, "cwd": str(self.project), "transcript_path": str(self.transcript)}
            spool.capture({"hook_event_name": name, **where, **fields}, str(settings.home() / spool.FOLDER))

    def _row(self, kind, content, **fields):
        self._time += timedelta(seconds=1)
        row = {"type": kind, "sessionId": self.session, "cwd": str(self.project), "timestamp": self._time.isoformat()}
        with self.transcript.open("a") as stream:
            stream.write(json.dumps(row | {"message": {"content": content}, **fields}, separators=(",", ":")) + "\n")
        return self
