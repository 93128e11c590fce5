"""Installs Node and n8n once per machine, outside the checkout: a few minutes and 2.5 GB."""

import asyncio
import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import platformdirs
import rattler

N8N_VERSION = "2.41.1"
NODE_MAJOR = 24

CACHE = Path(platformdirs.user_cache_dir("flightlog-tests"))
NODE = CACHE / f"node-{NODE_MAJOR}"
N8N = CACHE / f"n8n-{N8N_VERSION}"
PATH = f"{NODE / 'bin'}{os.pathsep}{os.environ['PATH']}"


def n8n_command():
    """The command that runs n8n, which is installed first if it has to be."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _once(NODE, lambda: asyncio.run(_install_node()))
        _once(N8N, _install_n8n)
    return [NODE / "bin/node", N8N / "node_modules/n8n/bin/n8n"]


def _once(folder, install):
    done = folder / ".installed"
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted install left
        folder.mkdir()
        install()
        done.touch()


async def _install_node():
    packages = await rattler.solve(
        ["conda-forge"], [f"nodejs {NODE_MAJOR}.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, NODE, show_progress=False)


def _install_n8n():
    (N8N / "package.json").write_text(json.dumps({"private": True, "dependencies": {"n8n": N8N_VERSION}}))
    env = {**os.environ, "PATH": PATH}
    npm = [NODE / "bin/npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps"]
    subprocess.run(npm, cwd=N8N, env=env, check=True)
    # sqlite3 is the one native module that ships no binary. Unoptimised, it builds in half a minute.
    node_gyp = NODE / "lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js"
    subprocess.run(
        [NODE / "bin/node", node_gyp, "rebuild", f"--nodedir={NODE}", "--jobs=max"],
        cwd=N8N / "node_modules/sqlite3",
        env={**env, "CPATH": str(NODE / "include"), "CFLAGS": "-O0", "CXXFLAGS": "-O0"},
        check=True,
    )


if __name__ == "__main__":
    print(*n8n_command())
