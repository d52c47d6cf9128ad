"""HDA+, under its authors' default protocol.

The probes are the ACF detections of camera 60 that overlap a labelled person. The hand-picked
samples of the other cameras, except camera 2, are both the training set and the gallery.
"""

import re
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmark.datasets.dataset import PROBE, TRAIN_AND_GALLERY, Entry, Listing
from benchmark.datasets.images import FileImage, FrameCrop
from benchmark.datasets.patterns import locate, match_paths
from detection.boxes import iou

PROBE_CAMERA = 60
UNUSED_CAMERA = 2
MIN_OVERLAP = 0.5
SEQ_HEADER_BYTES = 1024
SEQ_JPEG_AND_PNG_FORMATS = (1, 2, 102, 201)
VBB_OBJECT = re.compile(r"lbl='person(\d+)[^']*'.*?str=(\d+).*?pos\s*=\s*\[(.*?)\]", re.DOTALL)


def read(folder: Path) -> Listing | None:
    samples = locate(folder, "hda_sample_train_data/allT.txt")
    return Listing(_samples(samples) + _probes(folder)) if samples.is_file() else None


def _samples(index: Path) -> list[Entry]:
    rows = _number_rows(index).astype(int)
    paths = [path for path, _ in match_paths(index.parent, r".*\.png")]
    paths.sort(key=lambda path: (len(path), path))  # 9 before 10, with or without leading zeros
    if len(paths) != len(rows):
        raise ValueError(
            f"{index.parent} has {len(paths)} PNG files for the {len(rows)} rows of allT.txt; "
            "unpack the archive again."
        )
    entries = [
        Entry(FileImage(path), person, camera, TRAIN_AND_GALLERY)
        for path, (camera, _, person, *_) in zip(paths, rows.tolist(), strict=True)
        if camera not in (PROBE_CAMERA, UNUSED_CAMERA)
    ]
    return sorted(entries, key=lambda entry: (entry.camera, entry.person))


def _probes(folder: Path) -> list[Entry]:
    camera = f"camera{PROBE_CAMERA}"
    video = locate(folder, f"hda_image_sequences_matlab/{camera}.seq")
    frames = _frame_spans(video)
    revised, first = (
        locate(folder, f"hda_annotations/cam{PROBE_CAMERA}{edition}.txt")
        for edition in ("_rev1", "")
    )
    truth = _read_vbb(revised if revised.is_file() else first)
    detections = locate(folder, f"hda_detections/AcfInria/{camera}/Detections/allD.txt")
    entries = []
    for _, frame, *box in _number_rows(detections)[:, :6].tolist():
        overlaps = [
            (iou(np.array([box]), np.array([true_box])).item(), person)
            for person, true_box in truth[int(frame)]
        ]
        overlap, person = max(overlaps, default=(0, 0))
        if overlap < MIN_OVERLAP:
            continue
        if frame >= len(frames):
            raise ValueError(f"{video} ends before frame {int(frame)}; unpack the archive again.")
        left, top, width, height = box[0] - 1, box[1] - 1, box[2], box[3]  # MATLAB counts from 1
        edges = round(left), round(top), round(left + width), round(top + height)
        crop = FrameCrop(str(video), edges, *frames[int(frame)])
        entries.append(Entry(crop, person, PROBE_CAMERA, PROBE))
    if not entries:
        raise ValueError(
            f"No row of {detections} overlaps a person of hda_annotations; unpack both again."
        )
    return sorted(entries, key=lambda entry: entry.person)


def _number_rows(path: Path) -> np.ndarray:
    return np.loadtxt(path.read_text().replace(",", " ").splitlines(), ndmin=2)


def _read_vbb(path: Path) -> defaultdict[int, list[tuple[int, list[float]]]]:
    """(person, box) by frame, counted from 0, out of Dollár's text annotations."""
    truth = defaultdict(list)
    for person, first_frame, positions in VBB_OBJECT.findall(path.read_text()):
        boxes = np.array(positions.replace(";", " ").split(), float).reshape(-1, 4)
        for frame, box in enumerate(boxes.tolist(), int(first_frame) - 1):
            truth[frame].append((int(person), box))
    return truth


def _frame_spans(path: Path) -> list[tuple[int, int]]:
    """(offset, length) of each frame. A frame is its size, its image, then a timestamp."""
    spans: list[tuple[int, int]] = []
    with path.open("rb") as file:
        header = file.read(SEQ_HEADER_BYTES).ljust(SEQ_HEADER_BYTES, b"\0")
        image_format, count = struct.unpack_from("<2I", header, 568)
        if not header.startswith(b"\xed\xfe") or image_format not in SEQ_JPEG_AND_PNG_FORMATS:
            raise ValueError(f"{path} is not a seq video of JPEG or PNG frames; copy it again.")
        while len(spans) < count and len(word := file.read(4)) == 4:
            if size := int.from_bytes(word, "little"):  # some writers pad timestamps with zeros
                spans.append((file.tell(), size - 4))
                file.seek(size - 4 + 8, 1)
    return spans
