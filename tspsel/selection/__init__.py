"""Asks trained models about one instance. `select`, `solve` and `evaluate` all decide through `deciding.decide`."""
