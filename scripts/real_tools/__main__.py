"""Tries each project of `projects.py`. It needs Linux and `dev-tools.sh tools`, but no network."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from real_tools.projects import PROJECTS, Project
from real_tools.trial import Trial
from sandbox import Report, sandbox


def try_project(binary: Path, project: Project, report: Report) -> None:
    with sandbox(binary) as box:
        trial = Trial(box, project)
        for check in project.checks:
            with report.check(f"{project.name}: {check.script}") as remarks:
                remarks.append("healthy " + trial.compare(check, is_broken=False))
                remarks.append("broken " + trial.compare(check, is_broken=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("names", nargs="*", help="the projects to try; by default, all")
    options = parser.parse_args()
    chosen = [project for project in PROJECTS if project.name in options.names or not options.names]
    if len(chosen) < len(options.names):
        parser.error("the projects are " + ", ".join(project.name for project in PROJECTS))
    report = Report()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        trials = [pool.submit(try_project, options.binary.resolve(), project, report) for project in chosen]
    for trial in trials:
        trial.result()
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
