"""Following objects from picture to picture, and telling sperm from debris."""
