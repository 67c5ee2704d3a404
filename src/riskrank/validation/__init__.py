"""The settings, the run, the findings and the result."""
