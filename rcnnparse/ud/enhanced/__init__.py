"""Enhanced Universal Dependencies, made by rule from a basic tree."""
