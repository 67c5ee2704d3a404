"""Columns as they were read become a checked book."""
