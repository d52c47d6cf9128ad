"""Networks run by ONNX Runtime: the shipped embedder, and users' own."""

import os
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from reid.features.base import IMAGES_PER_TASK, Feature, Images, resized_batch
from reid.networks.recipes import checked_size

SHIPPED = Path(__file__).with_name("embedder.onnx")
LARGEST_MODEL = 2 << 30  # all that one ONNX file can hold
EXTERNAL_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
INPUT_TYPES = {
    "tensor(uint8)": np.uint8,
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
}

type Model = str | os.PathLike[str] | np.ndarray | None


@dataclass(frozen=True, eq=False)
class _Loaded:
    model: Model
    session: Any
    name: str
    dtype: type
    batch: int | None  # where the model takes only one number of images
    size: tuple[int, int] | None
    channels_first: bool


class OnnxNetwork(Feature):
    """The first output of an ONNX model whose one input is a batch of RGB images.

    The input may have its channels first or last. If it is uint8 it gets the pixels as they are.

    Parameters
    ----------
    model : the file, or its bytes as a uint8 array, which is how a saved matcher holds it.
    size : the input's height and width, for a model that leaves them open.
    mean, std : a floating-point input gets (pixels / 255 − mean) / std; by default ImageNet's.
    """

    _loaded: _Loaded | None = None

    def __init__(
        self,
        model: Model = None,
        size: tuple[int, int] | None = None,
        mean: tuple[float, float, float] = (0.485, 0.456, 0.406),
        std: tuple[float, float, float] = (0.229, 0.224, 0.225),
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.size = size
        self.mean = mean
        self.std = std
        self.n_jobs = n_jobs

    def transform(self, images: Images) -> np.ndarray:
        loaded, size, count = self._load(), self._input_size(), len(images)
        step = loaded.batch or IMAGES_PER_TASK

        def vectors_from(start: int) -> np.ndarray:
            rows = range(start, min(start + step, count))
            return self._run(loaded, resized_batch(images, rows, size))

        self._check_jobs()
        return np.concatenate(self._in_threads(vectors_from, range(0, max(count, 1), step)))

    def portable(self) -> Self:
        whole = copy(self)
        whole.model = self._content()
        return whole

    def __getstate__(self) -> dict[str, Any]:
        return self.get_params(deep=False)  # a session can be neither copied nor sent

    def _check_settings(self) -> None:
        self._input_size()

    def _run(self, loaded: _Loaded, pixels: np.ndarray) -> np.ndarray:
        count = len(pixels)
        if missing := (loaded.batch or max(count, 1)) - count:
            pixels = np.pad(pixels, [(0, missing), (0, 0), (0, 0), (0, 0)])
        if loaded.dtype is not np.uint8:
            pixels = ((pixels / 255 - self.mean) / self.std).astype(loaded.dtype)
        given = pixels.transpose(0, 3, 1, 2) if loaded.channels_first else pixels
        try:
            vectors = loaded.session.run(None, {loaded.name: given})[0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{self._title} failed on {given.shape} images: {error}") from None
        if np.shape(vectors)[:1] != (len(pixels),):
            raise ValueError(f"{self._title} must give one row for each image; export it so.")
        return vectors.reshape(len(pixels), -1)[:count].astype(np.float32, copy=False)

    def _input_size(self) -> tuple[int, int]:
        fixed = self._load().size
        wanted = fixed if self.size is None else checked_size(self.size)
        if wanted is None:
            raise ValueError(f"{self._title} leaves its input size open; add one, as in @256x128.")
        if fixed and wanted != fixed:
            raise ValueError(f"{self._title} takes only {fixed[0]}x{fixed[1]}; give no size.")
        return wanted

    def _content(self) -> np.ndarray:
        if isinstance(self.model, np.ndarray):
            return self.model
        if self.model is None:
            raise ValueError("The feature onnx needs a model; give its file, as in model.onnx.")
        path = Path(self.model).expanduser()
        if path.stat().st_size > LARGEST_MODEL:
            raise ValueError(f"{path} is over 2 GB, so it is no ONNX model. Is it the right file?")
        return np.fromfile(path, np.uint8)

    def _load(self) -> _Loaded:
        if self._loaded and self._loaded.model is self.model:
            return self._loaded
        import onnxruntime

        options, content = onnxruntime.SessionOptions(), self._content().tobytes()
        options.intra_op_num_threads = 1  # threads take whole images, which scales better
        options.log_severity_level = 4  # its errors arrive as exceptions too
        # A model from someone else must not name files of ours as its weights.
        options.add_session_config_entry(EXTERNAL_WEIGHTS_FOLDER, os.devnull)
        try:
            session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise ValueError(
                f"{self._title} cannot be loaded ({error}). Give an ONNX model with its weights "
                "in the same file."
            ) from None
        first, *others = session.get_inputs()
        shape = [side if isinstance(side, int) and side > 0 else 0 for side in first.shape]
        if others or first.type not in INPUT_TYPES or len(shape) != 4 or 3 not in shape[1::2]:
            raise ValueError(
                f"{self._title} takes {[(one.type, one.shape) for one in (first, *others)]}; "
                "a feature needs one input, of (n, 3, height, width) or (n, height, width, 3)."
            )
        height, width = shape[2:] if (channels_first := shape[1] == 3) else shape[1:3]
        size = (height, width) if height and width else None
        layout = INPUT_TYPES[first.type], shape[0] or None, size, channels_first
        self._loaded = _Loaded(self.model, session, first.name, *layout)
        return self._loaded

    @property
    def _title(self) -> str:
        return str(self.model) if isinstance(self.model, str | os.PathLike) else "The model"


class Embedder(OnnxNetwork):
    """The network that ships with Retrace: 256 values of unit length. It needs no training.

    A saved matcher holds the weights in `model`, so a release with new ones leaves it as it was.

    >>> Embedder().transform([np.zeros((90, 30, 3), np.uint8)]).shape
    (1, 256)
    """

    size = None

    def __init__(self, model: np.ndarray | None = None, n_jobs: int | None = None) -> None:
        self.model = model
        self.n_jobs = n_jobs

    def _content(self) -> np.ndarray:
        return np.fromfile(SHIPPED, np.uint8) if self.model is None else super()._content()
