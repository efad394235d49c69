"""Find, read and lint skill folders, byte-exactly."""
