"""Tables of numbers that describe an instance, for models that do not read graphs."""
