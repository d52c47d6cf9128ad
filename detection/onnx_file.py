"""Opening an ONNX model."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def open_onnx(model: str | Path | bytes, cuda: bool = False) -> InferenceSession:
    """A session that computes in its caller's thread, or on CUDA if that is wanted and there."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised too
    wanted = ["CUDAExecutionProvider"] * cuda + ["CPUExecutionProvider"]
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    if isinstance(model, bytes):  # it may have come from another machine, and must read no file
        folder_setting = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(folder_setting, os.devnull)
    else:
        Path(model).open("rb").close()  # for the usual errors
    try:
        return onnxruntime.InferenceSession(model, options, providers)
    except Exception as error:  # its errors share no other base class
        name = "The network" if isinstance(model, bytes) else model
        raise ValueError(
            f"{name} is not an ONNX model that can be run ({error}). Export it again."
        ) from None
