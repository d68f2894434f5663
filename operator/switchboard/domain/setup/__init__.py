"""Describes how a Channel is set up, for both `switchboard add` and the console."""
