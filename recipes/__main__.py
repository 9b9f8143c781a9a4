"""Build a bundled model, NAME, from its recipe in recipes/models/.

Each step is kept in WORK/NAME by the content of its inputs. So a stopped run goes on, and a changed
file or setting redoes just what depends on it. It needs the `recipes` extra.
"""

import os
import sys
from pathlib import Path

import click
from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain

from recipes.manifest import BUNDLED, MODELS, notice, read_toml, recipe_of
from recipes.workflow import Workflow

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _write_notice(context: click.Context, _: click.Parameter, is_wanted: bool) -> None:
    if is_wanted:
        (BUNDLED / "NOTICE.md").write_text(notice(), "utf-8")
        context.exit()


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(MODELS))
@click.option("--treebanks", type=_FOLDER, required=True, help="A release of UD; see data.toml.")
@click.option("--text", type=_FOLDER, help="Files such as en_forum.txt.gz, a paragraph a line.")
@click.option("--work", type=click.Path(resolve_path=True, path_type=Path), default="build/models")
@click.option("--change", type=_FILE, help="A TOML file that overrides parts of the recipe.")
@click.option("--device", default="cpu", help="cpu or cuda.")
@click.option("--threads", type=click.IntRange(1), default=os.cpu_count(), help="Cores to use.")
@click.option("--bundle", is_flag=True, help="Put the model in the package.")
@click.option(
    "--notice", is_flag=True, is_eager=True, expose_value=False, callback=_write_notice,
    help="Only write the package's NOTICE.md.",
)  # fmt: skip
def main(
    name: str, treebanks: Path, text: Path | None, work: Path, change: Path | None, device: str,
    threads: int, bundle: bool,
) -> None:  # fmt: skip
    recipe, folder = recipe_of(name, read_toml(change) if change else None), work / name
    folder.mkdir(parents=True, exist_ok=True)
    tasks = Workflow(name, recipe, treebanks, text, folder, device, threads).plan(bundle)
    settings = {"dep_file": str(folder / "done.sqlite"), "backend": "sqlite3", "verbosity": 2}
    loader = ModuleTaskLoader({"task_make": lambda: (yield from tasks), "DOIT_CONFIG": settings})
    sys.exit(DoitMain(loader, config_filenames=()).run([]))


if __name__ == "__main__":
    main()
