"""A controller and its motors in software, on the same byte stream as the real firmware."""
