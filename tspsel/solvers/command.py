"""Runs an external program as a solver."""

import hashlib
import os
import re
import select
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tspsel.errors import TspselError, unknown
from tspsel.formats import Instance
from tspsel.formats.files import errors_in, read_text
from tspsel.formats.tours import parse_tour
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import Tsp
from tspsel.solvers.configuration import config_path, read_config
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.reductions import integer_form

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PLACEHOLDERS = ("instance", "tour", "seed", "time_limit", "target", "here")
_DEFAULTS: dict[str, Any] = {"command": [], "version": "1", "kinds": ["tsp"], "longest": 10**7}
_SHARE_OF_LIMIT = 0.9
"""The share of the time limit that a program is told of, so that it can write its tour before it is killed."""
_POLL, _POLL_SHARE = 0.01, 0.005
"""The tour file is checked every `_POLL` seconds, or every `_POLL_SHARE` of the elapsed time if that is longer.

Checks count as the solver's CPU time. At a fixed rate, they would use up the limit of a program that gets little CPU.
"""


@dataclass(frozen=True)
class Command(Solver):
    """Any program that reads a TSPLIB file and writes a tour."""

    @classmethod
    def unavailable(cls) -> str | None:
        return f"each program needs a name. Add a table [solvers.NAME] with a `command` to {config_path()}."

    @staticmethod
    def configured(name: str, spec: str) -> "ConfiguredCommand":
        """The solver that the user's configuration defines under `name`. `Solver.load` calls this."""
        if ":" in spec:
            raise TspselError(f"{spec}: {name} takes no parameters. Define another solver in {config_path()}.")
        table = read_config()[name]
        with errors_in(f"{config_path()}, [solvers.{name}]"):
            return ConfiguredCommand.from_table(table).named(name)


@dataclass(frozen=True)
class ConfiguredCommand(Solver):
    """A program that you configured."""

    arguments: tuple[str, ...]
    label: str
    kinds: tuple[str, ...]
    longest: int

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> Self:
        for key, value in table.items():
            if key not in _DEFAULTS:
                raise unknown("key", key, _DEFAULTS)
            if type(value) is not type(_DEFAULTS[key]):
                expected = {list: "a list", str: "text in quotes", int: "a whole number"}[type(_DEFAULTS[key])]
                raise TspselError(f"`{key}` must be {expected}.")
        table = _DEFAULTS | table
        here = config_path().parent
        arguments = [str(argument) for argument in table["command"]]
        if not any("{instance}" in argument for argument in arguments[1:]):
            raise TspselError('`command` needs a program and its input, as in ["solver", "{instance}", "{tour}"].')
        for name in _PLACEHOLDER.findall(" ".join(arguments)):
            if name not in _PLACEHOLDERS:
                raise unknown("placeholder", name, _PLACEHOLDERS)
        if not set(map(str, table["kinds"])) <= {"tsp", "atsp"} or table["longest"] < 1000:
            raise TspselError('`kinds` may hold "tsp" and "atsp", and `longest` is at least 1000.')
        # The version depends on the command as written, so that stored runs stay valid if the folder is moved.
        digest = hashlib.sha256(repr([arguments, table["longest"]]).encode()).hexdigest()[:8]
        program, *rest = (argument.replace("{here}", str(here)) for argument in arguments)
        found = shutil.which(here / Path(program).expanduser() if "/" in program else program)
        if found is None:
            raise TspselError(f"{program!r} is not an executable program. Correct its path.")
        version = f"{table['version']}+{digest}"
        return cls((str(Path(found).absolute()), *rest), version, tuple(table["kinds"]), table["longest"])

    @property
    def spec(self) -> str:
        return self.name

    @property
    def version(self) -> str:
        return self.label

    @property
    def anytime(self) -> bool:
        return not any("{time_limit}" in argument for argument in self.arguments)

    def unsupported(self, problem: Tsp) -> str | None:
        if problem.kind not in self.kinds:
            return f"its configuration does not list {problem.kind!r} among its `kinds`."
        return None

    def solve(self, problem: Tsp, search: Search) -> None:
        rounded, exact = integer_form(problem, self.longest)
        instance, tour = Path(f"instance.{problem.kind}").absolute(), Path("instance.tour").absolute()
        instance.write_text(format_tsplib(rounded))
        values = {
            "instance": instance,
            "tour": tour,
            "seed": search.seed % 2**31,
            "time_limit": f"{_SHARE_OF_LIMIT * search.time_limit:.6g}",
            "target": int(search.target) if exact and search.target is not None and search.target < 2**62 else 0,
        }
        arguments = [
            _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text) for text in self.arguments
        ]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, bufsize=0) as process:
            try:
                _OutputReader(process, Instance(rounded), tour, search, exact).read_until_exit()
            finally:
                process.kill()


@dataclass
class _OutputReader:
    """Reports the tours that a program prints or writes to its tour file, as soon as they appear."""

    process: subprocess.Popen[bytes]
    instance: Instance
    tour_file: Path
    search: Search
    exact: bool
    unread: bytes = b""
    file_stamp: tuple[int, int] | None = None

    def read_until_exit(self) -> None:
        assert self.process.stdout
        streams, began, ended = [self.process.stdout.fileno()], time.monotonic(), False
        while True:
            pause = 0 if ended else max(_POLL, _POLL_SHARE * (time.monotonic() - began))
            # Output is read before the process is reaped, since only until then is its CPU time known exactly.
            if select.select(streams, [], [], pause)[0]:
                chunk = os.read(streams[0], 1 << 20)
                self._parse_output(chunk or b"\n")
                streams = streams if chunk else []
            elif ended:
                break
            else:
                ended = self.process.poll() is not None  # One more pass reads whatever it printed just before it ended.
            with suppress(TspselError):  # The program may be half-way through writing the file.
                self._read_tour_file()
        if self.process.returncode:
            raise RuntimeError(f"the command exited with code {self.process.returncode}.")
        self.file_stamp = None
        self._read_tour_file()

    def _parse_output(self, chunk: bytes) -> None:
        *lines, unread = (self.unread + chunk).split(b"\n")
        self.unread = unread[: 100 + 10 * self.instance.problem.size]
        for line in lines:
            word, _, rest = line.strip().partition(b" ")
            if word == b"TOUR":
                self.search.report(parse_tour(rest.decode(errors="replace"), self.instance))
            elif word == b"BOUND" and self.exact:
                self.search.report_bound(float(rest))
            elif word == b"EFFORT":
                self.search.report_effort(int(rest))
        os.write(1, chunk[-400:])  # The runner quotes the end of the output if the run fails.

    def _read_tour_file(self) -> None:
        if self.tour_file.exists():
            status = self.tour_file.stat()
            if (stamp := (status.st_mtime_ns, status.st_size)) != self.file_stamp:
                self.file_stamp = stamp
                self.search.report(parse_tour(read_text(self.tour_file), self.instance))
