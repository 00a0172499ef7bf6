"""Runs solvers to label instances, and to measure the fitness of instances that are being evolved."""
