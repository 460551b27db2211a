"""The `motiscope` command. Modules here import heavy libraries inside their functions."""
