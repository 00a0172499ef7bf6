"""The model contract and the built-in models."""

from tspsel.models.contract import Arrays, Model, Outputs, Training
from tspsel.models.neural import NeuralModel

__all__ = ["Arrays", "Model", "NeuralModel", "Outputs", "Training"]
