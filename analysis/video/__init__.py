"""Video files, TIFF stacks and folders of images, read as frames."""
