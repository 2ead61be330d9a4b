"""Take the manual's screenshots of the dashboard and the proofreading app. Needs Chromium and the `dev` extra."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from PIL import Image
from playwright.sync_api import sync_playwright

from wenyuan.cli.server import prefect_server

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "wenyuan"]


def main(archive: Path) -> None:
    with prefect_server() as dashboard, sync_playwright() as playwright:
        subprocess.run([*COMMAND, "digitize", ROOT / "data" / "sample-book", "--archive", archive], check=True)
        (run,) = httpx.post(f"{dashboard}/api/flow_runs/filter", json={"sort": "START_TIME_DESC", "limit": 1}).json()
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        with subprocess.Popen([*COMMAND, "review", archive], stdout=subprocess.PIPE, text=True) as review:
            assert review.stdout
            app = review.stdout.readline().split()[2]
            for name, address in {
                "dashboard": f"{dashboard}/v2/runs/flow-run/{run['id']}",
                "review-character": f"{app}#character?char=之",
                "review-doubt": f"{app}#doubt",
                "review-edition": f"{app}#edition?book=sample-book&name=page-2",
                "review-library": f"{app}#library",
                "review-page": f"{app}#page?book=sample-book&name=page-3",
            }.items():
                page.goto(address)
                page.wait_for_timeout(9000 if name == "dashboard" else 1500)
                page.screenshot(path=(path := ROOT / "docs" / "images" / f"{name}.png"))
                Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)
            review.terminate()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder) / "archive")
