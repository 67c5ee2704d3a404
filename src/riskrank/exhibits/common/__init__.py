"""What exhibits have in common."""
