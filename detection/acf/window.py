"""The sliding window: a person 50 pixels tall, with their surroundings, in 64×32 pixels."""

from detection.acf.channels import CELL, CHANNELS

PERSON_HEIGHT = 50.0
PERSON_WIDTH = 20.5
ROWS, COLUMNS = 64 // CELL, 32 // CELL
SHAPE = (CHANNELS, ROWS, COLUMNS)
FEATURES = CHANNELS * ROWS * COLUMNS
STRIDE = 2  # cells between neighbouring windows
