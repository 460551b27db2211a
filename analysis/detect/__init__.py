"""Finding heads in one picture, by network or by edges."""
