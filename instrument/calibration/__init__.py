"""The line from what is counted to a concentration, and the size of a pixel."""
