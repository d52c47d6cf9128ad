"""What gives way under overload, by how many seconds a frame has waited since it arrived.

First the detector runs less often. Then frames are decoded, since later ones depend on them, but
not looked at. If even decoding cannot keep up, whole stretches are left out, up to a key frame.
"""

FULL_RATE_UNTIL = 0.25
LEAST_RATE_FROM = 0.75
LEAST_SHARE = 0.2
DROP_FROM = 1.5
STOP_DECODING_FROM = 2.5
LATE = 1.0  # frames finished later than this are counted


def detection_share(waited: float) -> float:
    """The share of the detector's runs that there is time for.

    >>> [round(detection_share(waited), 2) for waited in (0.1, 0.5, 1.0)]
    [1.0, 0.6, 0.2]
    """
    strain = (waited - FULL_RATE_UNTIL) / (LEAST_RATE_FROM - FULL_RATE_UNTIL)
    return 1 - (1 - LEAST_SHARE) * min(max(strain, 0), 1)
