"""Train an ACF model from annotated images."""

from detection.acf.model import AcfModel
from detection.training.bootstrap import train_detector
from detection.training.images import TrainingImage
from detection.training.refiner import train_refiner

__all__ = ["AcfModel", "TrainingImage", "train_detector", "train_refiner"]
