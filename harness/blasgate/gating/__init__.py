"""Judging a change to a tuning database."""
