"""Frames in, measurements out. Knows no device, HTTP or database."""
