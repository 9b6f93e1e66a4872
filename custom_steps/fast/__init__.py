"""What only makes the moves faster."""
