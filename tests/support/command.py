"""Runs the etscope command as a user would."""

import json
import os
import subprocess

# A sanitizer's default exit status is 1, which is also a verdict of ours.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}


class Command:
    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, env=None, **options):
        """Asserts the exit status, unless `status` is None."""
        result = subprocess.run(
            [self.path, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            env={**os.environ, "COLUMNS": "120", **SANITIZERS, **(env or {})},
            **options,
        )
        assert status in (None, result.returncode), f"exit status {result.returncode}\n{result.stderr}"
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def events(self, *files):
        return [json.loads(line) for line in self("events", *files, "--format", "json").stdout.splitlines()]

    def execution(self, *arguments, **options):
        """The report's only group of executions."""
        (group,) = (
            g for g in self.json("report", *arguments, **options)["groups"] if g["phase"] == "execute"
        )
        return group
