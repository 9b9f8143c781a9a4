"""Arc-standard search and the linear models, over integer arrays."""
