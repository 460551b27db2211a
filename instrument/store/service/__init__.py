"""What the service engineer keeps in the data folder."""
