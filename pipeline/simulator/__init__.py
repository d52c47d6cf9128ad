"""Simulated cameras with exact truth, for the demo and for tests."""

from pipeline.simulator.outfits import Outfit, varied_outfits
from pipeline.simulator.scene import Lighting, Occluder, Scene
from pipeline.simulator.site import SimulatedSite, simulate_site
from pipeline.simulator.walker import Walker

__all__ = [
    "Lighting",
    "Occluder",
    "Outfit",
    "Scene",
    "SimulatedSite",
    "Walker",
    "simulate_site",
    "varied_outfits",
]
