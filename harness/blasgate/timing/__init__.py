"""Timing calls, and judging their times."""
