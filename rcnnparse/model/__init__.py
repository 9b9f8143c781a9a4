"""A trained model: its parts, its file, and the bundled ones."""
