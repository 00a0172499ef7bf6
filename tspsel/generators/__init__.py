"""The generator contract and the built-in generators."""

from tspsel.generators.contract import FitnessEvaluator, Generated, Generator, Order, Sampler, Sizes

__all__ = ["FitnessEvaluator", "Generated", "Generator", "Order", "Sampler", "Sizes"]
