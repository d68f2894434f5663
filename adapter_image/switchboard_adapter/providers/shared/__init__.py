"""No provider, but what the translations of several have in common."""
