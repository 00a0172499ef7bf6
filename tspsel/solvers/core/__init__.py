"""Compiled parts that the built-in heuristics share."""
