"""Reads MATLAB files of both generations into the same plain values.

A numeric or logical matrix becomes an array with MATLAB's shape, a cell array a flat list, and a
struct array a list of dicts whose keys keep MATLAB's field order.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io

from reid.paths import exists


def read_mat(path: Path, names: Collection[str], skip: Collection[str] = ()) -> dict[str, Any]:
    """Those of the variables `names` that the file has, without the struct fields in `skip`."""
    if not (exists(path) and path.is_file()):
        raise FileNotFoundError(f"There is no file {path}; check the path.")
    try:
        if h5py.is_hdf5(path):  # version 7.3
            with h5py.File(path) as file:
                return {name: _from_hdf5(file[name], skip) for name in names if name in file}
        variables = scipy.io.loadmat(path, variable_names=list(names))
    except (OSError, ValueError, IndexError, TypeError, scipy.io.matlab.MatReadError) as error:
        raise ValueError(f"{path} is not a readable MAT file ({error}); copy it again.") from error
    return {name: _from_scipy(variables[name], skip) for name in names if name in variables}


def _from_scipy(value: Any, skip: Collection[str]) -> Any:
    if scipy.sparse.issparse(value):
        return value.toarray()
    if value.dtype.names:
        fields = [name for name in value.dtype.names if name not in skip]
        return [{f: _from_scipy(item[f], skip) for f in fields} for item in value.ravel("F")]
    if value.dtype == object:
        return [_from_scipy(item, skip) for item in value.ravel("F")]
    return value


def _from_hdf5(node: Any, skip: Collection[str]) -> Any:
    if isinstance(node, h5py.Group):
        return _struct_from_hdf5(node, skip)
    if node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    if h5py.check_ref_dtype(node.dtype):
        return [_from_hdf5(node.file[reference], skip) for reference in node[()].ravel()]
    return node[()].T


def _struct_from_hdf5(group: Any, skip: Collection[str]) -> list[dict[str, Any]]:
    order = [letters.tobytes().decode() for letters in group.attrs.get("MATLAB_fields", [])]
    fields = {name: _from_hdf5(group[name], skip) for name in order or group if name not in skip}
    # The fields of a struct array are references with no class; a lone struct holds its values.
    if any("MATLAB_class" in group[f].attrs or not isinstance(fields[f], list) for f in fields):
        return [fields]
    return [dict(zip(fields, item, strict=True)) for item in zip(*fields.values(), strict=True)]
