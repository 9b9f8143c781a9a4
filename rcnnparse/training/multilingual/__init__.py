"""Trains one model for many languages, each of which is then an ordinary model."""
