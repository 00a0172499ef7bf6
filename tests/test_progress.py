"""The lines that stand in for a progress bar where there is no terminal."""

import io
import logging
from itertools import pairwise
from types import SimpleNamespace

import pytest
from tqdm import tqdm

from tspsel.progress import progress


@pytest.fixture(autouse=True)
def clock(monkeypatch, caplog):
    """The time that tqdm sees. It passes only when a test says so."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("tqdm.std.time", lambda: clock.now)
    monkeypatch.setattr(logging.getLogger("tspsel"), "handlers", [])
    caplog.set_level(logging.INFO, "tspsel")
    return clock


def test_short_work_is_silent(clock, caplog, capsys):
    for _ in progress("importing", range(29)):
        clock.now += 1
    assert (caplog.messages, capsys.readouterr().err) == ([], "")


def test_updates_are_logged_with_the_time_left(clock, caplog, capsys):
    with progress("labelling", total=400, unit=" runs") as bar:
        bar.total += 80
        for _ in range(120):
            clock.now += 0.75
            bar.update()
            tqdm.write("", end="")  # This is how notes are printed, and it redraws bars.
    assert caplog.messages[2:] == ["labelling: 120 of 480 runs after 1:30, about 4:30 left."]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ({"unit": " epochs"}, ["1 epochs after 0:32.", "2 epochs after 1:04."]),
        ({"total": 5, "initial": 3}, ["4 of 5 after 0:32, about 0:32 left.", "5 of 5 after 1:04."]),
    ],
)
def test_iteration(clock, caplog, options, lines):
    for _ in progress("fitting", iter("ab"), **options):
        clock.now += 32
    assert caplog.messages == [f"fitting: {line}" for line in lines]


def test_a_share_is_logged_as_a_percentage(clock, caplog):
    with progress("evolving", total=1, bar_format="{bar}") as bar:
        clock.now = 32
        bar.update(0)
        bar.set_postfix_str("ratio about 2.00", refresh=False)
        clock.now = 64
        bar.update(0.25)
    assert caplog.messages == [
        "evolving: 0% after 0:32.",
        "evolving: 25% after 1:04, about 1:36 left, ratio about 2.00.",
    ]


def test_lines_get_rarer_but_keep_the_count(clock, caplog):
    for _ in progress("exporting", range(8640)):
        clock.now += 10
    counts = [int(message.split()[1].replace(",", "")) for message in caplog.messages]
    gaps = [10 * (later - earlier) for earlier, later in pairwise([0, *counts])]
    assert gaps == sorted(gaps)
    assert (gaps[0], gaps[-1]) == (30, 3600)
    assert len(counts) < 100
    assert 8640 - 360 < counts[-1] <= 8640


def test_a_terminal_gets_a_bar_instead(clock, caplog, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    for _ in progress("importing", range(2)):
        clock.now += 60
    assert "1/2" in terminal.getvalue()
    assert not caplog.messages
