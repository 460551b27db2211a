"""The running instrument: the thread that owns the hardware, and its wiring."""
