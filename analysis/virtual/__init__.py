"""A seeded, procedural specimen with known truth, and a microscope to look at it."""
