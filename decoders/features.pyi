# Only compiled code can call this module; see features.pxd.
