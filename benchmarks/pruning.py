"""Does `prune` remove the padding from a skill, and keep the rules that matter?

Each simulated skill has 16 idle rules and 4 that each raise one check by 30 points.
"""

import argparse
import random
from dataclasses import replace
from statistics import fmean

import burnish
from benchmarks.common import print_table, scratch, write_skill
from benchmarks.honesty import eval_cases
from benchmarks.worlds import BASE, VARIANTS, Simulation, World

IDLE, NEEDED = 16, 4


def one_run(world: World, seed: int) -> tuple[bool, int, int, int]:
    """Whether it landed, the idle and the needed rules removed, and the rollouts used."""
    sim = Simulation(world, seed)
    needed = [sim.tip(kind, 0.3) for kind in range(NEEDED)]
    idle = [sim.tip(0, 0) for _ in range(IDLE)]
    rules = random.Random(seed).sample(needed + idle, IDLE + NEEDED)
    # With no noise, a rule may happen to change no result of these cases, and then it is idle too.
    needed = [rule for rule in needed if sim.gain(rule, list(range(world.cases))) > 0]
    with scratch() as folder:
        result = burnish.prune(
            write_skill(folder / "padded", f"{BASE}\n{''.join(rules)}", eval_cases(sim)),
            runner=lambda task: " ".join(sim.rollout(task.skill, int(task.case))),
            seed=seed,
            jobs=1,
        )
    return result.landed, *(sum(rule not in result.text for rule in own) for own in (idle, needed)), sim.rollouts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50)
    seeds = range(parser.parse_args().seeds)
    rows = []
    for name in ("noisy", "noiseless"):
        runs = [one_run(replace(World(), **VARIANTS.get(name, {})), seed) for seed in seeds]
        landed, idle, needed, rollouts = map(fmean, zip(*runs, strict=True))
        rows.append([name, f"{landed:.0%}", f"{idle / IDLE:.0%}", f"{needed / NEEDED:.1%}", f"{rollouts:.0f}"])
    print_table(["Model", "Runs that landed", "Idle rules removed", "Needed rules removed", "Rollouts"], rows)


if __name__ == "__main__":
    main()
