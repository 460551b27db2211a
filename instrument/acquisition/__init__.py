"""Getting a good field in front of the camera, and its frames into the analysis."""
