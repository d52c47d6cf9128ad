"""What a run loads, and when its workers start."""

import logging
import subprocess
import sys

import numba
import psutil

from pipeline.compiling import announce_compiling, on_compiling
from pipeline.crew.launching import head_start, idle_worker


def test_the_hub_loads_nothing_that_only_workers_need(tmp_path):
    code = """
import sys, numpy, pipeline
from pipeline.video import VideoWriter
with VideoWriter("nobody.mp4", 10, (64, 64)) as video:
    video.write(numpy.zeros((64, 64, 3), numpy.uint8))
assert pipeline.run("nobody.mp4", "site").frames == 1
print({"numba", "onnxruntime", "scipy", "sklearn"} & set(sys.modules))
"""
    command = [sys.executable, "-c", code]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "set()\n"


def test_a_head_start_is_used_and_leaves_no_process_behind(tmp_path):
    def started():
        return {child.pid for child in psutil.Process().children()} - earlier

    earlier = {child.pid for child in psutil.Process().children()}
    with head_start(tmp_path, sources=5, workers=2):
        early, taken = started(), idle_worker(str(tmp_path))
        assert len(early) == 2
        assert started() == early
    assert started() == {taken.pid}
    taken.kill()
    taken.communicate()


def test_compiling_is_announced_once(caplog):
    announce_compiling.cache_clear()
    with caplog.at_level(logging.INFO, "pipeline"), on_compiling(announce_compiling):
        for value in (1, 1.0):
            numba.njit(lambda x: x)(value)
    assert caplog.text.count("Compiling kernels") == 1
