"""Lets a human operator answer in a conversation in place of its agent."""
