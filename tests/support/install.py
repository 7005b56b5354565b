"""Install the missing programs that tests need: `python -m tests.support.install`."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

from tests.support.browser import find_chromium
from tests.support.servers import PROVIDER_DIRECTORY, find_postgres_directory

_NPM_OPTIONS = (
    "--silent",
    "--no-audit",
    "--no-fund",
    "--no-package-lock",
    "--no-update-notifier",
    "--ignore-scripts",
)


def has_chromium():
    with sync_playwright() as playwright:
        return bool(find_chromium(playwright))


def install_debian_packages(packages):
    """Install `packages` without starting their services: tests start their own, on loopback."""
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive", "RUNLEVEL": "1"}
    for command in (["update"], ["install", "-y", "--no-install-recommends", *packages]):
        subprocess.run(["apt-get", "-qq", *command], env=environment, check=False)


def main():
    is_installed = {
        "chromium-headless-shell": has_chromium(),
        "postgresql": bool(find_postgres_directory()),
        "nginx-light": bool(shutil.which("nginx")),
    }
    missing = [package for package in is_installed if not is_installed[package]]
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        install_debian_packages(missing)
    elif missing:
        print(f"Tests that need these are skipped until you install them: {', '.join(missing)}.")
    if not has_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)
    if shutil.which("npm"):
        subprocess.run(["npm", "install", *_NPM_OPTIONS], cwd=PROVIDER_DIRECTORY, check=False)
    else:
        print("The sign-in tests are skipped until you install Node.js 26 and npm.")


if __name__ == "__main__":
    main()
