"""The generator contract and the built-in generators."""

from tspsel.generators.contract import Generated, Generator, Order, Sampler, Sizes

__all__ = ["Generated", "Generator", "Order", "Sampler", "Sizes"]
