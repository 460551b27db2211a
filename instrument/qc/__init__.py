"""Quality control with latex beads of known concentration."""
