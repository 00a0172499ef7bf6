"""Trains models, and scores them on instances that they did not learn from."""
