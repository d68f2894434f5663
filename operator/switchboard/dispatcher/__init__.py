"""Carries each message from an adapter to its agent, and carries the reply back.

A message passes `adapters/session`, `inbound/admission`, `inbound/handling`, `turns/scheduler`,
`turns/runner`, `turns/results` and `outbound/relay`, in that order. `dispatcher` builds them all.
"""
