"""Multi-shot rankers: distances between sets of vectors, such as the crops of two tracks.

>>> import numpy as np
>>> probe, gallery = np.array([[0.0, 0.0], [0.0, 2.0]]), np.array([[3.0, 5.0]])
>>> build_ranker("aver").distances([probe], [gallery]).tolist()
[[5.0]]
"""

from reid.rankers.base import Ranker
from reid.registry import Registry

__all__ = ["RANKERS", "Ranker", "build_ranker", "register_ranker"]

RANKERS = Registry[Ranker]("ranker")
build_ranker = RANKERS.build
register_ranker = RANKERS.register

for _name in ("aver", "ahisd", "rnp", "srid", "isr"):
    register_ranker(_name, f"reid.rankers.{_name}:{_name.upper()}")
