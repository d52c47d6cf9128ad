"""MOTChallenge files: their rows, a site's tracks as them, and truth from them."""

from pipeline.mot.text import read_mot, write_mot

__all__ = ["read_mot", "write_mot"]
