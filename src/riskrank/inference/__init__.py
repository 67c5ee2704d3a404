"""Influence values become intervals and paired tests; the bootstrap. Nothing here knows a measure's name."""
