"""Speaks the `http` protocol, in which a turn is one POST."""
