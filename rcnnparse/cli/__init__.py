"""The command line. Each command is the function of its name in the module of its name."""

import click

from rcnnparse.cli.program import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """A dependency parser with k-best search and recursive convolutional re-ranking."""
