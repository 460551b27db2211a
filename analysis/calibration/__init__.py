"""The line y = α·x + β from what the instrument measured (x) to a reference method (y)."""
