import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public measurements."""
    if not os.environ.get("YIELDLOOP_PUBLIC_DATA"):
        pytest.skip("set YIELDLOOP_PUBLIC_DATA to the folder of public measurements")
    return Path(os.environ["YIELDLOOP_PUBLIC_DATA"]).resolve()
