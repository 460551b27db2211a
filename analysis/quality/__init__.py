"""Whether a frame or a field can be measured, and if not, why."""
