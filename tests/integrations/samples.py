"""A project whose client is built in one file and used in another, and ways to run on it."""

import json
import subprocess
import sys
from pathlib import Path

EMBEDDED = """\
import chromadb

client = chromadb.PersistentClient("store")
docs = client.get_collection("docs")
"""
CLOUD = EMBEDDED.replace('PersistentClient("store")', "CloudClient()")
JOBS = """\
from app.db import docs

backup = docs.fork("backup")
"""
PROJECT = {
    "pyproject.toml": "",
    "app/__init__.py": "",
    "app/db.py": EMBEDDED,
    "app/jobs.py": JOBS,
}
FORK = "`fork()` raises NotImplementedError on an embedded client"


def notebook(*cells):
    code = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": cell} for cell in cells]
    return json.dumps({"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


def tool(name):
    return str(Path(sys.executable).with_name(name))


def run(name, *arguments, cwd, **options):
    command = [tool(name), *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)
