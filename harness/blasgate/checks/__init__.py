"""Judging results and dispatch, and turning failures into findings."""
