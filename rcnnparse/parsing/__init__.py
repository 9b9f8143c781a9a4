"""From checked requests to trees. `pipeline` is the way in."""
