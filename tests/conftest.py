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


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks a server, a browser or data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped, under --no-skips: {report.longrepr}"
    return report
