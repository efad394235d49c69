"""Simulated skills, where the true effect of every edit is known.

A skill is a list of numbered tips, and each tip shifts the chance of passing some checks.
"""

import random
import re
from dataclasses import dataclass, replace

import numpy as np

BASE = "---\nname: simulated\ndescription: A simulated skill.\n---\n\n" + "Do the task with care. " * 15 + "\n"
UNSEEN = 100
CHECKS = 5


@dataclass(frozen=True)
class World:
    """`helpful` and `harmful` are shares of proposals; `up` and `down` are their effects on one check."""

    helpful: float = 0
    harmful: float = 0
    up: float = 0.3
    down: float = 0.15
    misaimed: float = 0
    trade_off: bool = False
    memorise: bool = False
    cases: int = 12
    kinds: int = CHECKS
    """Each case has five checks, drawn from so many kinds."""
    own_wording: bool = False
    """Each case words its checks differently, so nothing shows which are of one kind."""
    correlation: float = 0
    noise: str = "sampled"
    """`fixed`: a case always draws the same luck. `reshuffled`: so it does, until the skill changes at all."""


KIND = World(helpful=0.25, harmful=0.25)
WORLDS = {
    "null": World(),
    "kind": KIND,
    "misaimed": replace(KIND, misaimed=0.5),
    "harsh": World(helpful=0.1, harmful=0.4),
    "trade-off": World(helpful=0.25, trade_off=True),
    "memorise": World(helpful=0.25, memorise=True),
}
VARIANTS = {
    "small effects": {"up": 0.15, "down": 0.08},
    "large effects": {"up": 0.5, "down": 0.4},
    "4 cases": {"cases": 4},
    "40 cases": {"cases": 40},
    "checks differ": {"kinds": 12},
    "own wording": {"own_wording": True},
    "correlated": {"correlation": 0.7},
    "noiseless": {"noise": "fixed"},
    "reshuffled": {"noise": "reshuffled"},
}


class Simulation:
    """One seeded suite in one world. The first `world.cases` cases are those that a tool is given."""

    def __init__(self, world: World, seed: int) -> None:
        self.world, self.seed = world, seed
        draws = np.random.default_rng(seed)
        shape = (world.cases + UNSEEN, world.kinds)
        self._chances = {(): draws.uniform(0.3, 0.95, shape)}
        self._luck = draws.random(shape)
        self.kinds = np.sort(draws.random(shape).argsort(1)[:, :CHECKS], 1)
        self._edits, self._noise = random.Random(f"edits {seed}"), random.Random(f"noise {seed}")
        self._effects: list[np.ndarray] = []
        self.rollouts = 0

    @property
    def proposals(self) -> int:
        return len(self._effects)

    def check(self, case: int, kind: int) -> str:
        return f"quality{kind}" + (f"x{case}" if self.world.own_wording else "") + "."

    def propose(self, shown: list[int]) -> tuple[str, str]:
        """A line to add to a skill, and the check that it claims to aim at."""
        world, rng = self.world, self._edits
        effect = np.zeros_like(self._luck)
        case = shown[int(rng.random() * len(shown))]
        named = moved = int(rng.choice(self.kinds[case]))
        other = rng.choice([kind for kind in range(world.kinds) if kind != named])
        luck, missed, victim = rng.random(), rng.random() < world.misaimed, rng.randrange(world.kinds)
        if luck < world.helpful:
            effect[shown if world.memorise else slice(None), other if missed else moved] += world.up
            effect[:, other] -= world.up * world.trade_off
        elif luck < world.helpful + world.harmful:
            effect[:, victim] -= world.down
        self._effects.append(effect)
        return f"- Tip {self.proposals - 1}.\n", self.check(case, named)

    def tip(self, kind: int, shift: float) -> str:
        """A line whose effect is chosen rather than drawn."""
        self._effects.append(np.zeros_like(self._luck) + shift * (np.arange(self.world.kinds) == kind))
        return f"- Tip {self.proposals - 1}.\n"

    def _chance(self, tips: tuple[int, ...]) -> np.ndarray:
        if tips not in self._chances:
            self._chances[tips] = np.clip(self._chance(tips[:-1]) + self._effects[tips[-1]], 0.01, 0.99)
        return self._chances[tips]

    def _draws(self, tips: tuple[int, ...]) -> np.ndarray:
        if self.world.noise == "fixed":
            return self._luck
        return np.random.default_rng([self.seed, len(tips), *tips]).random(self._luck.shape)

    def rollout(self, skill: str, case: int) -> list[str]:
        """The checks that one output passes."""
        self.rollouts += 1
        tips, rng = _tips(skill), self._noise
        if self.world.noise == "sampled":
            shared = rng.random()
            draws = [shared if rng.random() < self.world.correlation else rng.random() for _ in self._luck[0]]
        else:
            draws = self._draws(tips)[case]
        chance = self._chance(tips)[case]
        return [self.check(case, kind) for kind in self.kinds[case] if draws[kind] < chance[kind]]

    def gain(self, skill: str, cases: list[int] | None = None) -> float:
        """The true gain over the original, on `cases` or else on the unseen ones."""

        def rate(tips: tuple[int, ...]) -> float:
            chance = self._chance(tips)
            # On unseen cases, reshuffled luck averages out.
            if self.world.noise == "fixed" or (self.world.noise == "reshuffled" and cases):
                chance = self._draws(tips) < chance
            return float(np.take_along_axis(chance, self.kinds, 1)[cases or slice(self.world.cases, None)].mean())

        return rate(_tips(skill)) - rate(())


def _tips(skill: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"Tip (\d+)\.", skill)))
