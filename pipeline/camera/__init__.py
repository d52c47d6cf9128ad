"""The work done where a camera's pixels are: detect, track, pick crops, describe."""
