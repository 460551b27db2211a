"""The stage and the camera, real and simulated, behind two small interfaces."""
