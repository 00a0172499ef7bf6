"""Checks the solutions that solvers propose, computes their costs, and decides when a run is over."""

from collections.abc import Callable

from tspsel.errors import TspselError
from tspsel.problems import reaches
from tspsel.running.child import Message
from tspsel.running.jobs import Improvement, Job, Run, Status
from tspsel.running.machines import machine


class Judge:
    def __init__(self, job: Job, on_improvement: Callable[[Improvement], None]) -> None:
        self.job = job
        self.on_improvement = on_improvement
        self.run = Run(Status.TIMEOUT, machine=machine(), found_by=job.solver.spec)
        self.active = {solver.spec: solver for solver in (job.solver, *job.partners)}
        self.has_ended = False

    def is_active(self, solver: str) -> bool:
        return not self.has_ended and solver in self.active

    def end(self, status: Status, message: str = "") -> None:
        if not self.has_ended:
            self.has_ended, self.run.status = True, status
            self.run.message = f"{self.run.message} {message}".strip()

    def drop_solver(self, solver: str, status: Status, message: str = "") -> None:
        """Dropping the last solver ends the run. The run has not failed if another solver found the best solution."""
        if message and self.job.partners:
            self.run.message, message = f"{self.run.message} {solver}: {message}".strip(), ""
        if len(self.active) > 1:
            del self.active[solver]
        else:
            self.end(Status.FINISHED if self.run.trace and self.run.found_by != solver else status, message)

    def record_time(self, seconds: float) -> None:
        self.run.seconds = min(max(self.run.seconds, seconds), self.job.time_limit)

    def handle_message(self, solver: str, message: Message) -> None:
        run = self.run
        self.record_time(message.seconds)
        if message.kind == "disk":
            raise message.value
        if message.seconds > self.job.time_limit:
            self.end(Status.TIMEOUT)
        elif message.kind == "solution":
            self._check_solution(solver, message)
        elif message.kind == "bound":
            run.bound = message.value if run.bound is None else max(run.bound, message.value)
        elif message.kind == "effort":
            run.effort = message.value
        elif message.kind in ("error", "invalid"):
            self.drop_solver(solver, Status.CRASHED if message.kind == "error" else Status.INVALID, message.value)
        elif run.trace:
            self.drop_solver(solver, Status.FINISHED)
        else:
            self.drop_solver(solver, Status.CRASHED, message.value)
        if run.cost is None:
            return
        if run.bound is not None and not reaches(run.bound, run.cost):
            self.end(Status.INVALID, f"its lower bound {run.bound} is above its own solution's cost {run.cost}.")
            run.bound = None
        elif self._meets_target(run.cost) or (run.bound is not None and reaches(run.cost, run.bound)):
            self.end(Status.SOLVED)

    def _meets_target(self, cost: float) -> bool:
        target = self.job.target
        return (
            target is not None and reaches(cost, target) and (not self.job.target_is_estimate or reaches(target, cost))
        )

    def _check_solution(self, solver: str, message: Message) -> None:
        run, problem = self.run, self.job.problem
        try:
            cost = problem.cost(message.value)
        except TspselError as error:
            self.drop_solver(solver, Status.INVALID, str(error))
            return
        if run.cost is None or cost < run.cost:
            seconds = max(message.seconds, run.trace[-1].seconds if run.trace else 0.0)
            run.solution, run.found_by = problem.check(message.value), solver
            run.trace.append(Improvement(seconds, cost, run.effort))
            self.on_improvement(run.trace[-1])
