"""The networks: compiled inference, their torch twins, and the mixture."""
