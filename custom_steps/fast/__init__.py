"""What only makes the moves faster: vectors, batches, and proposals that are often accepted."""
