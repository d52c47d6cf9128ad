"""Appearance features: RGB images in, one vector per image out.

>>> import numpy as np
>>> from reid.features import build_feature
>>> build_feature("whos").transform([np.zeros((90, 30, 3), np.uint8)]).shape
(1, 2796)
"""

import re
from typing import Any

from reid.features.base import Feature
from reid.networks.recipes import checked_size
from reid.registry import Registry

__all__ = ["FEATURES", "Feature", "build_feature", "register_feature"]

FEATURES: Registry[Feature] = Registry("feature")
register_feature = FEATURES.register
TRAINED_NETWORKS = ("ide-caffenet", "ide-vggnet", "ide-resnet", "siamese")


def build_feature(name: str, **settings: Any) -> Feature:
    """A registered feature, `timm:MODEL`, or an .onnx file.

    `@128x64` sets a network's input size, and `@10epochs` how long it trains.

    >>> feature = build_feature("ide-resnet@128x64@10epochs")
    >>> feature.size, feature.epochs
    ((128, 64), 10)
    """
    stem, at, suffix = name.rpartition("@")
    if at and not name.lower().endswith(".onnx"):
        feature = build_feature(stem, **settings)
        epochs = re.fullmatch(r"(\d+)epochs?", suffix.lower())
        setting, meaning = ("epochs", "training") if epochs else ("size", "input size")
        if setting not in feature.get_params(deep=False):
            raise ValueError(f"{stem} has no {meaning} to set; leave out @{suffix}.")
        return feature.set_params(**{setting: int(epochs[1]) if epochs else checked_size(suffix)})
    if name.lower().endswith(".onnx"):
        return FEATURES.build("onnx", model=name, **settings)
    if name.lower().startswith("timm:"):
        return FEATURES.build("timm", backbone=name.partition(":")[2], **settings)
    return FEATURES.build(name, **settings)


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
register_feature("embedder", "reid.features.onnx_network:Embedder")
register_feature("onnx", "reid.features.onnx_network:OnnxNetwork")
register_feature("timm", "reid.features.torch_network:Pretrained")
for _name in TRAINED_NETWORKS:
    register_feature(_name, "reid.features.torch_network:FineTuned", recipe=_name)
