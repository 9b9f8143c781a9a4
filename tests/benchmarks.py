"""Runs the commands in bench/, and reads their tables."""

import os
from unittest import mock

from click.testing import CliRunner


def run(command, *arguments, status=0):
    with mock.patch.dict(os.environ):
        result = CliRunner().invoke(command.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def rows(output):
    return [line[2:-2].split(" | ") for line in output.splitlines() if line.startswith("| ")]
