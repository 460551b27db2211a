"""The data folder: one module for each subject that is kept."""
