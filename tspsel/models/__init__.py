"""The model contract and the built-in models."""

from tspsel.models.contract import Arrays, Model, Outputs, Training

__all__ = ["Arrays", "Model", "Outputs", "Training"]
