"""Training on a GPU, as far as that can be checked without one: a CPU generator stands in for CUDA's."""

import numpy as np
import pytest
import torch

from tspsel.models import training

CUDA = torch.device("cuda:0")


@pytest.fixture
def draw(monkeypatch):
    generator = torch.Generator()
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: generator.get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: generator.set_state(state))
    return lambda: torch.rand(3, generator=generator).tolist()


def state_on(device):
    network = torch.nn.Linear(2, 2)
    return training._State(network, torch.optim.Adam(network.parameters()), np.random.default_rng(0), device, {})


def test_a_checkpoint_holds_the_devices_generator(draw):
    saved = state_on(CUDA).as_arrays()
    expected = draw()
    state_on(CUDA).restore(saved)
    assert draw() == expected


def test_a_checkpoint_without_it_still_loads(draw):
    state_on(CUDA).restore(state_on(torch.device("cpu")).as_arrays())


def test_training_leaves_the_callers_generator_as_it_was(draw):
    with training._isolated(0, 1, CUDA):
        inside = draw()
    assert draw() == inside
