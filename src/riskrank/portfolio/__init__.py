"""The checked rows with their target, models and factors: all that an exhibit may ask of the data."""
