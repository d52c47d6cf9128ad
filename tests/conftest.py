import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real footage and images, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs the research datasets in ../shared/data")
    return SHARED / "data"
