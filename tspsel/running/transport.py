"""Sends a job to a worker. A large matrix is sent as a handle to the file that holds it, so it is never copied."""

import os
from dataclasses import fields
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle

from tspsel.running.jobs import Job


def send_job(connection: Connection, job: Job | None) -> None:
    if job and (file := job.problem.shared_file):
        other_fields = {field.name: getattr(job, field.name) for field in fields(job) if field.name != "problem"}
        connection.send((job.problem.shared_file_loader(), other_fields))
        send_handle(connection, file.fileno(), os.getpid())
    else:
        connection.send((None, job))


def receive_job(connection: Connection) -> Job | None:
    load_problem, content = connection.recv()
    return Job(load_problem(os.fdopen(recv_handle(connection), "rb")), **content) if load_problem else content
