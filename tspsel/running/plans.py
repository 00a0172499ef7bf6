"""Plans, which say how several solvers share one core over time."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

_SHORTEST_ROUND, _ROUND_SHARE = 0.02, 0.08
"""Solvers take turns in rounds of this many seconds, or of this share of the time so far if that is more."""
_SHORTEST_TURN = 0.002


@dataclass(frozen=True)
class Phase:
    """One step of a plan."""

    shares: dict[str, float]
    """Each solver's part of the core. They add up to 1."""
    seconds: float | None = None
    """The CPU time of all its solvers together. It is None for the last phase, which has no end."""


Plan = tuple[Phase, ...]


def alone(solver: str) -> Plan:
    return (Phase({solver: 1.0}),)


def solvers_of(plan: Plan) -> list[str]:
    return list(dict.fromkeys(solver for phase in plan for solver in phase.shares))


def describe(plan: Plan) -> str:
    """Puts a plan into words, such as `lkh for 0.5 s, then eax 80% and lkh 20%`."""

    def words(phase: Phase) -> str:
        names = [f"{solver} {share:.0%}" if share < 1 else solver for solver, share in phase.shares.items()]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        return listed if phase.seconds is None else f"{listed} for {float(f'{phase.seconds:.2g}'):g} s"

    return ", then ".join(map(words, plan))


def restricted(plan: Plan, solvers: Collection[str]) -> Plan:
    """The plan with only these solvers, which take over the shares of the others."""
    phases = []
    for phase in plan:
        if kept := {solver: share for solver, share in phase.shares.items() if solver in solvers}:
            phases.append(Phase({solver: share / sum(kept.values()) for solver, share in kept.items()}, phase.seconds))
    endless = phases and phases[-1].seconds is None
    return tuple(phases) if endless else (*phases, Phase(dict.fromkeys(solvers, 1 / len(solvers))))


def next_turn(plan: Plan, spent: Mapping[str, float]) -> tuple[str, float]:
    """The solver that is furthest behind the plan, and the CPU time that it will have spent when its turn ends."""
    total, start, owed = sum(spent.values()), 0.0, dict.fromkeys(spent, 0.0)
    horizon = total + max(_SHORTEST_ROUND, _ROUND_SHARE * total)
    for phase in plan:
        end = horizon if phase.seconds is None else min(horizon, start + phase.seconds)
        for solver, share in phase.shares.items():
            owed[solver] += share * (end - start)
        if (start := end) >= total + _SHORTEST_TURN:  # A round ends with its phase, to keep the phase exact.
            break
    solver = max(owed, key=lambda solver: owed[solver] - spent[solver])
    return solver, max(owed[solver], spent[solver] + _SHORTEST_TURN)


def split_across_cores(plan: Plan, cores: int) -> list[Plan]:
    """A plan for each core. Solvers get whole cores by their shares in the last phase. The rest share one core."""
    weights = dict.fromkeys(solvers_of(plan), 0.0) | plan[-1].shares
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    if cores < len(ranked):
        return [*map(alone, ranked[: cores - 1]), restricted(plan, ranked[cores - 1 :])]
    for _ in range(cores - len(ranked)):
        ranked.append(max(weights, key=lambda solver: weights[solver] / (ranked.count(solver) + 0.5)))
    return list(map(alone, ranked))
