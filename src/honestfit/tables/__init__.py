"""From a file or a frame to columns of numbers or categories."""
