"""A real Chromium that calls nobody."""

import shutil

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def launch(playwright):
    # Without one on the PATH, Playwright uses its own: `playwright install chromium`.
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
