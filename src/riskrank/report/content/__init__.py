"""What a report says: its tables and charts, a file to a topic."""
