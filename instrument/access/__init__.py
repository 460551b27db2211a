"""Service engineers: their accounts, and who is logged in."""
