import cv2

# The tests run side by side, one for each core.
cv2.setNumThreads(1)
