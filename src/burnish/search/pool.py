"""The proposals under test, and the rule that keeps or drops them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from burnish.core.cases import Case
from burnish.core.edits import Files, Proposal, apply_edits, fingerprint, size, unified_diff
from burnish.core.runs import Fate, Screened
from burnish.gates.measured import must_pass_checks
from burnish.gates.static import StaticGate
from burnish.propose.diagnose import Ladder
from burnish.search.screen import Belief, Screen

ROOM = 7
KEEP_OVER = 0.85
DROP_UNDER = 0.15
LAST_CALL = 0.55
"""With no more evidence to come, likelier than not is enough: the confirmation has the last word."""
LONGEST_STAY = 6


@dataclass
class Pool:
    """`files` is the skill with every kept proposal. `decided` gathers fates until `take_decided`."""

    files: Files
    cases: Sequence[Case]
    gate: StaticGate
    rejected: list[tuple[Proposal, str]]
    live: dict[int, Proposal] = field(default_factory=dict)
    ladder: Ladder = field(default_factory=Ladder)
    offered: int = 0

    def __post_init__(self) -> None:
        self.screen = Screen(self.cases)
        self._seen = {fingerprint(proposal) for proposal, _ in self.rejected}
        self._must_pass = must_pass_checks(self.cases)
        self._stay: dict[int, int] = {}
        self._beliefs: Mapping[int, Belief] = {}
        self._decided: list[Screened] = []

    def offer(self, proposal: Proposal) -> bool:
        """Admit a proposal, unless it is a repeat or the static gate refuses it."""
        self.offered += 1
        if fingerprint(proposal) in self._seen:
            self._decided.append(Screened(proposal=proposal, fate="refused", why="It was tried before."))
            return False
        self._seen.add(fingerprint(proposal))
        if why := self.gate.refusal(self.files, proposal):
            self.rejected.append((proposal, why))
            self._decided.append(Screened(proposal=proposal, fate="refused", why=why))
            return False
        number = self.screen.add(proposal.targets)
        self.live[number], self._stay[number] = proposal, 0
        return True

    def decide(self, *, last_call: bool = False) -> int | None:
        """Drop the losers and keep at most one, whose number is returned."""
        self._beliefs = beliefs = self.screen.update(self.live)
        ready = []
        for number, belief in beliefs.items():
            self._stay[number] += not last_call
            overdue = last_call or self._stay[number] >= LONGEST_STAY
            if self._must_pass.intersection(belief.broken):
                self._close(number, "dropped", "It breaks a must-pass check.")
            elif belief.helps > (LAST_CALL if overdue else KEEP_OVER) and belief.gain > 0.8 * belief.spread:
                ready.append(number)
            elif belief.helps < DROP_UNDER or belief.gain < -0.7 * belief.spread or (overdue and not last_call):
                self._close(number, "dropped", "It did harm." if belief.broken else "It showed no gain.")
        while ready:
            best = self._best(ready)
            ready.remove(best)
            if why := self.gate.refusal(self.files, self.live[best]):
                self._close(best, "refused", why)
            else:
                self._keep(best)
                return best
        return None

    def _best(self, ready: Collection[int]) -> int:
        """Of those that cannot be told from the leader, the shortest, and then the one that aims at most."""
        leader = max((self._beliefs[number] for number in ready), key=lambda belief: belief.gain)
        equals = [n for n in ready if self._beliefs[n].gain >= leader.gain - min(leader.spread, leader.gain / 5)]
        growth = {n: sum(len(edit.new) - len(edit.old) for edit in self.live[n].edits) for n in equals}
        return min(equals, key=lambda n: (growth[n], -len(self.live[n].targets)))

    def _keep(self, number: int) -> None:
        edits = self.live[number].edits
        self._close(number, "kept")
        self.files = apply_edits(self.files, edits)
        self.screen.keep(number)
        for other, proposal in list(self.live.items()):
            if why := self.gate.refusal(self.files, proposal):
                self._close(other, "undecided", f"A kept edit took its place. {why}")

    def _close(self, number: int, fate: Fate, why: str = "") -> None:
        proposal, belief = self.live.pop(number), self._beliefs.get(number)
        if fate == "kept":
            self.ladder.kept(proposal)
        else:
            self.rejected.append((proposal, why))
        if fate == "dropped":
            self.ladder.dropped(proposal)
        after = apply_edits(self.files, proposal.edits) if fate in ("kept", "dropped") else self.files
        self._decided.append(
            Screened(
                proposal=proposal,
                fate=fate,
                why=why,
                diff=unified_diff(self.files, after),
                size=size(after),
                estimate=belief.gain if belief else 0.0,
                rollouts=belief.rollouts if belief else 0,
                fixed=belief.fixed if belief else (),
                broken=belief.broken if belief else (),
            )
        )

    def clear(self, why: str) -> None:
        for number in list(self.live):
            self._close(number, "undecided", why)

    def restart(self, files: Files, step: Screened) -> None:
        """Go on from a version that was reached outside the screen, whose evidence no longer applies."""
        self.clear("The skill was consolidated.")
        self.files, self.screen = files, Screen(self.cases)
        self._decided.append(step)

    def take_decided(self) -> tuple[Screened, ...]:
        decided, self._decided = tuple(self._decided), []
        return decided
