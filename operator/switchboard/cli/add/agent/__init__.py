"""Creates a `model` or `a2a` Agent, after a test turn has shown that its settings work."""
