"""Influence values become intervals and paired tests; the bootstrap."""
