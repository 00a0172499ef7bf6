"""Solves one instance for a user who is waiting."""
