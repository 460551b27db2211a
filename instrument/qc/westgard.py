"""Westgard's rules, on results in standard deviations from their targets."""

from collections.abc import Sequence

from instrument.qc.models import Rule, Verdict

LONGEST_RULE = 10


def broken_rules(series: Sequence[float], beside: Sequence[float] = ()) -> tuple[Rule, ...]:
    """For the last of one lot's `series`. `beside` holds the other lots' results in its run."""
    z = series[-1]
    side = 1 if z > 0 else -1

    def in_a_row(count: int, beyond: float) -> bool:
        return len(series) >= count and all(side * one > beyond for one in series[-count:])

    out = abs(z) > 2
    fired: dict[Rule, bool] = {
        "1-2s": out,
        "1-3s": abs(z) > 3,
        "2-2s": in_a_row(2, 2) or (out and any(side * other > 2 for other in beside)),
        "R-4s": out and any(side * other < -2 for other in beside),
        "4-1s": in_a_row(4, 1),
        "10x": in_a_row(LONGEST_RULE, 0),
    }
    return tuple(rule for rule, broken in fired.items() if broken)


def verdict_of(rules: Sequence[Rule]) -> Verdict:
    return "failed" if set(rules) - {"1-2s"} else "warning" if rules else "passed"
