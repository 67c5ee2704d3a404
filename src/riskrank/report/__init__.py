"""Draw and write a result. Nothing here computes a statistic."""
