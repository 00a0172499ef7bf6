"""Turns problems into model inputs."""
