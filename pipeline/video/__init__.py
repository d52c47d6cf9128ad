"""Video files and folders of frames, read as a player shows them, and video written for one."""

from pipeline.video.frame import Frame
from pipeline.video.images import read_image
from pipeline.video.opening import open_source
from pipeline.video.source import Source
from pipeline.video.writer import VideoWriter

__all__ = ["Frame", "Source", "VideoWriter", "open_source", "read_image"]
