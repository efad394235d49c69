"""A reviewer's comment, and the lesson that is drawn from it."""

from dataclasses import dataclass

from burnish.core.text import digest, words

LESSONS_FILE = "references/lessons-learned.md"
MOST_LESSONS = 3
"""For one skill in one run."""


@dataclass(frozen=True, kw_only=True)
class Comment:
    """One line of feedback. `prompt` is the request whose result was reviewed, and `url` where it was said."""

    skill: str
    text: str
    iteration: int | None = None
    gate: str = ""
    prompt: str = ""
    url: str = ""

    @property
    def id(self) -> str:
        return "review-" + digest(self.skill, self.iteration, words(self.text))


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A rule and the comments behind it. `prompt` is a request on which the rule can be checked.

    `contradicts` is a rule that it goes against, and `resembles` one that it may only repeat.
    """

    text: str
    comments: tuple[Comment, ...]
    context: str = ""
    prompt: str = ""
    contradicts: str = ""
    resembles: str = ""
