"""What the exhibits of drift share."""
