"""Appearance features: RGB images in, one vector per image out.

>>> import numpy as np
>>> from reid.features import build_feature
>>> build_feature("whos").transform([np.zeros((90, 30, 3), np.uint8)]).shape
(1, 2796)
"""

from reid.features.base import Feature
from reid.registry import Registry

__all__ = ["FEATURES", "Feature", "build_feature", "register_feature"]

FEATURES: Registry[Feature] = Registry("feature")
build_feature = FEATURES.build
register_feature = FEATURES.register

register_feature("elf", "reid.features.elf:ELF")
register_feature("ldfv", "reid.features.ldfv:LDFV")
register_feature("gbicov", "reid.features.gbicov:GBiCov")
register_feature("densecolorsift", "reid.features.dense_colour_sift:DenseColorSIFT")
register_feature("histlbp", "reid.features.histlbp:HistLBP")
register_feature("lomo", "reid.features.lomo:LOMO")
register_feature("whos", "reid.features.whos:WHOS")
register_feature("gog", "reid.features.gog:GOG")
register_feature("lomo-original", "reid.features.lomo:LOMO", strips=24, overlap=True, scales=3)
register_feature("gog-fusion", "reid.features.gog:GOGFusion")
