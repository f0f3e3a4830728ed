"""The default command: one run, or a sweep."""

from argparse import ArgumentParser
from contextlib import closing

from omegaconf import OmegaConf

from pipeline.commands.help import print_help
from pipeline.config.compose import Composer
from pipeline.sweep.automatic import plan_sweep
from pipeline.sweep.launch import run_sweep
from pipeline.sweep.worker import InProcess, start_worker


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("python -m pipeline", add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")  # a comma list is enough
    parser.add_argument("-cd", "--config-dir")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("--resolve", action="store_true")
    given = parser.parse_intermixed_args(arguments)

    if given.help:
        print_help(Composer(given.config_dir), given.overrides)
    elif given.cfg:
        _print_config(Composer(given.config_dir), given.overrides, given.cfg)
    else:
        with closing(start_worker()) as worker:
            composer = Composer(given.config_dir)
            run_sweep(composer, plan_sweep(composer, given.overrides, worker), worker)


def _print_config(composer: Composer, overrides: list[str], part: str) -> None:
    plan = plan_sweep(composer, overrides, InProcess())
    if part != "job":
        config = composer.config([*plan.hydra_overrides, *plan.jobs[0].overrides])
        print(OmegaConf.to_yaml({"hydra": config.hydra}), end="")
    if part != "hydra":
        for job in plan.jobs:
            if len(plan.jobs) > 1:
                print(f"---\n# {job.name}")
            print(OmegaConf.to_yaml(job.settings.resolved()), end="")
