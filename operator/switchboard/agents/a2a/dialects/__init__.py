"""Translates the forms in which agent frameworks ask for input. Nothing here does any I/O.

A dialect has three functions. The first finds its request in what the agent has sent, and returns
it as JSON that can be stored. `questions` says what that request asks. `reply` takes one answer for
each question, and returns the parts and the metadata that resume the task.
"""
