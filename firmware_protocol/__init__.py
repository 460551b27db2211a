"""GRBL 1.1 with no I/O: bytes to events, commands to bytes, and a virtual controller."""
