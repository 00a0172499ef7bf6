"""Graphs and images of an instance, for neural networks."""
