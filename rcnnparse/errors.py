"""The two errors that users are meant to catch."""


class InputError(ValueError):
    """Bad input or a bad setting. The message names the place and the cause."""


class ModelError(Exception):
    """A model that cannot be used. The message names the path and the cause."""
