"""No dependency keeps an id of the machine, or events to send."""

import os
import subprocess
import sys

import pytest
from conftest import SAMPLE_BOOK, wenyuan

from wenyuan.runtime.compiled import cache_folder


@pytest.fixture
def new_user(tmp_path):
    """The environment of someone who has set nothing. Libraries also keep quiet where they see CI."""
    return {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "NUMBA_CACHE_DIR": str(cache_folder().parent)}


def test_a_reading_leaves_nothing_in_the_home_folder(tmp_path, new_user):
    assert wenyuan("read", SAMPLE_BOOK / "page-1.png", env=new_user).stdout
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_importing_the_flows_leaves_the_analytics_of_prefect_off(new_user):
    program = """
import wenyuan.flows.digitize
from prefect._internal.analytics import is_telemetry_enabled

print(is_telemetry_enabled())
"""
    assert subprocess.run([sys.executable, "-c", program], env=new_user, capture_output=True).stdout == b"False\n"
