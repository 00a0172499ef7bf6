"""Sends a job to a worker. A large matrix goes as the file that holds it, so that nobody copies it."""

import os
from dataclasses import fields
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, NamedTuple

from tspsel.problems import Tsp
from tspsel.running.jobs import Job


class _WithoutMatrix(NamedTuple):
    terms: dict[str, Any]
    size: int
    facts: dict[str, Any]


def send_job(line: Connection, job: Job | None) -> None:
    if job and isinstance(problem := job.problem, Tsp) and problem.shared_file:
        terms = {field.name: getattr(job, field.name) for field in fields(job) if field.name != "problem"}
        line.send(_WithoutMatrix(terms, problem.size, problem.facts()))
        send_handle(line, problem.shared_file.fileno(), os.getpid())
    else:
        line.send(job)


def receive_job(line: Connection) -> Job | None:
    sent = line.recv()
    if not isinstance(sent, _WithoutMatrix):
        return sent
    return Job(Tsp.from_shared_file(os.fdopen(recv_handle(line), "rb"), sent.size, sent.facts), **sent.terms)
