"""The four commands of the README in an empty folder, with nothing compiled yet."""

import os
import tempfile
from pathlib import Path

from timing import DATA, print_header, print_row, tspsel

COMMANDS = ["generate", "label --solvers eax,lkh", "train --model mp-ge", "select pr1002.tsp"]

if __name__ == "__main__":
    print_header("command", "seconds", "memory, MB")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        Path(folder, "pr1002.tsp").symlink_to(DATA / "tsplib" / "pr1002.tsp")
        for command in COMMANDS:
            _, seconds, memory = tspsel(*command.split(), folder=folder)
            print_row(f"`tspsel {command}`", f"{seconds:.1f}", f"{memory:,.0f}")
