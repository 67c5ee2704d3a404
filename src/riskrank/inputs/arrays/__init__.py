"""The arguments of a measure become a checked sample."""
