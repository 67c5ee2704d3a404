"""Engines cut and deliver slices of rows. They hold no formula."""
