"""What the exhibits of a credit review have in common."""
