"""Times flake8 with and without the plugin, on projects with and without Chroma.

With Chroma, what the plugin adds is set beside one `chroma-lint check` of the same files. A
plugin that analysed the project again for each file would add many times that.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.sample_project import write_project
from benchmarks.timing import measure, tool

# flake8 has no switch that leaves a plugin unloaded, so both sides run through this.
FLAKE8 = """
import sys
from flake8.main.cli import main
from flake8.plugins import finder

found, unwanted = finder.find_plugins, sys.argv[1]
finder.find_plugins = lambda *args: [p for p in found(*args) if p.package != unwanted]
sys.exit(main(sys.argv[2:]))
"""
WITH = [sys.executable, "-c", FLAKE8, ""]
WITHOUT = [sys.executable, "-c", FLAKE8, "chroma-lint"]


def medians(commands: Sequence[Sequence[str]], project: Path, runs: int) -> list[float]:
    """The commands take turns, so that a busy moment falls on all. Each has an empty cache."""
    seconds: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, times in zip(commands, seconds, strict=True):
            with tempfile.TemporaryDirectory() as cache:
                env = {"CHROMA_LINT_CACHE_DIR": cache}
                times.append(measure(command, runs=1, cwd=project, env=env).seconds)
    return [statistics.median(times) for times in seconds]


def check_the_switch(project: Path) -> None:
    for command, is_expected in ((WITH, True), (WITHOUT, False)):
        arguments = [*command, "app/part0/module0.py"]
        output = subprocess.run(arguments, cwd=project, capture_output=True, check=False).stdout
        if (b"CHR001" in output) != is_expected:
            sys.exit("flake8 did not run with and without the plugin; is chroma-lint installed?")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--lines", type=int, default=150, help="in each file")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode, and start-up is much of what is timed here.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{scratch}/bytecode")
        os.environ["CHROMA_LINT_CACHE_DIR"] = f"{scratch}/cache"
        plain, chroma = Path(scratch, "plain"), Path(scratch, "chroma")
        write_project(plain, options.files, options.lines, with_chroma=False)
        write_project(chroma, options.files, options.lines, with_chroma=True)
        check_the_switch(chroma)
        print(f"{options.files:,} generated files of {options.lines} lines")
        for label, path in (("whole project", "."), ("one file", "app/part0/module1.py")):
            alone, both = medians([[*WITHOUT, path], [*WITH, path]], plain, options.runs)
            print(
                f"no Chroma, {label}: flake8 {alone:.3f} s, with the plugin {both:.3f} s"
                f" ({both / alone - 1:+.1%})"
            )
        check = [tool("chroma-lint"), "check"]
        measure(check, runs=1, cwd=chroma)  # writes the bytecode
        alone, both, once = medians([WITHOUT, WITH, check], chroma, options.runs)
        print(
            f"Chroma, whole project: flake8 {alone:.3f} s, with the plugin {both:.3f} s;"
            f" it adds {(both - alone) / once:.2f} times one `chroma-lint check` ({once:.3f} s)"
        )


if __name__ == "__main__":
    main()
