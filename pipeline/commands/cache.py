"""`cache`: what is on disk, and pruning it. Nothing that MLflow or DVC holds is touched."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field
from rich import box
from rich.filesize import decimal
from rich.table import Table

from pipeline.commands import Options, parse_options
from pipeline.stages.locks import unused
from pipeline.utils.digests import DIGEST_GLOB
from pipeline.utils.disk import PARTIAL, remove_folder
from pipeline.utils.terminal import console


class Cache(Options):
    """Show what is cached, or prune it: python -m pipeline cache prune=true"""

    prune: Literal["false", "true", "all"] = Field(
        "false",
        description="true frees what can be computed again; all, downloads and DataFrames too",
    )
    output_dir: Path = Field(Path("outputs"), description="the folder that the runs wrote to")


@dataclass(frozen=True)
class Holding:
    name: str
    paths: list[Path]
    pruned_by: Literal["true", "all"] | None


def main(arguments: list[str]) -> None:
    options = parse_options(Cache, arguments)
    folder = options.output_dir.expanduser()
    if options.prune != "false" and folder.is_dir():
        with unused(folder):
            doomed = [
                path
                for holding in _holdings(folder)
                if holding.pruned_by in ("true", options.prune)
                for path in holding.paths
            ]
            console.print(f"Freed {decimal(_size(doomed))}.")
            if options.prune == "all" and _frames(folder):
                console.print("To ship a run on a DataFrame, first run it again on that frame.")
            for path in doomed:
                remove_folder(path) if path.is_dir() else path.unlink()

    table = Table(f"in {folder}", "items", "size", "removed by", box=box.SIMPLE_HEAD)
    for holding in _holdings(folder):
        remedy = f"prune={holding.pruned_by}" if holding.pruned_by else "nothing: run `sync`"
        table.add_row(holding.name, str(len(holding.paths)), decimal(_size(holding.paths)), remedy)
    console.print(table)


def _holdings(folder: Path) -> list[Holding]:
    from pipeline.sweep.results import all_results

    def cached(kind: str, names: str = DIGEST_GLOB) -> list[Path]:
        return list(folder.glob(f"cache/{kind}/{names}"))

    fits = all_results(folder)
    unfinished = [fit.path for fit in fits if not fit.logged and not fit.waiting]
    places = ("cache/*", "runs", "frames")
    leftovers = [path for place in places for path in folder.glob(f"{place}/.*{PARTIAL}")]
    return [
        Holding("corpus archives", cached("archives", "[!.]*"), "all"),
        Holding("sentence embeddings", cached("embeddings", "[!.]*"), "all"),
        Holding("DataFrames, which `ship` reads again", _frames(folder), "all"),
        Holding("documents", cached("download"), "true"),
        Holding("term counts", cached("survey") + cached("tokenize"), "true"),
        Holding("splits and features", cached("split") + cached("tfidf"), "true"),
        Holding("models refitted for `ship`", cached("train") + cached("refit"), "true"),
        Holding("copies of logged results", [fit.path for fit in fits if fit.logged], "true"),
        Holding("unfinished fits, for resume=true", unfinished, "true"),
        Holding("scraps of killed jobs", leftovers, "true"),
        Holding("results not yet logged", [fit.path for fit in fits if fit.waiting], None),
    ]


def _frames(folder: Path) -> list[Path]:
    return list(folder.glob(f"frames/{DIGEST_GLOB}.parquet"))


def _size(paths: list[Path]) -> int:
    files = (file for path in paths for file in [path, *path.rglob("*")] if file.is_file())
    return sum(file.stat().st_size for file in files)
