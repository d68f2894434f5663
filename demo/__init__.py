"""Walks a Channel through its phases, and checks each step as it tells of it."""
