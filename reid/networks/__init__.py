"""Training networks that describe people. All but `recipes` needs the extra `deep`."""

from importlib.util import find_spec


def require_deep() -> None:
    if not all(map(find_spec, ("torch", "timm", "onnx"))):
        raise ValueError(
            "Training or running a research network needs PyTorch and timm. "
            "In Retrace's clone: pip install '.[deep]'."
        )
