"""How far apart ten minutes of `generate evolved` on all cores drive two solvers, half of it in each direction."""

import tempfile

from timing import print_header, print_row, tspsel

CONTESTS = [("clk", "lkcc", 100, "effort", 0.3), ("eax", "lkh", 500, "seconds", 1)]
MINUTES = 4.5
"""Of evolution in each direction, which leaves half a minute for the first and the final measurement."""

if __name__ == "__main__":
    print_header("cities", "easy for", "hard for", "measure", "ratio on fresh seeds", "minutes")
    for first, second, size, measure, limit in CONTESTS:
        for easy, hard in ((first, second), (second, first)):
            with tempfile.TemporaryDirectory() as folder:
                options = {
                    "easy": easy,
                    "hard": hard,
                    "size": size,
                    "measure": measure,
                    "time-limit": limit,
                    "count": 2,
                }
                arguments = [f"--{name}={value}" for name, value in options.items()]
                result, seconds, _ = tspsel("generate", f"evolved:minutes={MINUTES}", *arguments, folder=folder)
            ratios = " and ".join(f"{ratio:.3g}" for ratio in result["ratios"].values())
            print_row(size, f"`{easy}`", f"`{hard}`", measure, ratios, f"{seconds / 60:.1f}")
