"""A dependency parser with k-best search and recursive convolutional re-ranking."""
