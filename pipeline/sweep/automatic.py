"""`experiment=auto`: the data's size decides the models and the split. Typed settings win."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.config.compose import Composer
from pipeline.config.grid import parse_grid
from pipeline.config.plan import Plan, make_plan
from pipeline.sweep.costs import Size, in_words, sweep_seconds
from pipeline.sweep.worker import InProcess
from pipeline.utils.digests import digest
from pipeline.utils.terminal import say

FEWEST_WITHOUT_FOLDS = 5000  # documents; 30% of these give intervals of about ±2 points
MOST_SECONDS_TO_FINETUNE = 360
MOST_WORDS_AT_ONCE = 1_000_000  # with more, jobs take turns, and each has all the cores and memory
ENCODERS = ["embed", "stack_embeddings"]
NO_COLUMNS = ("naive_bayes", "bayes_semi", "finetune")
FOR_POINTS = ["svm", "gaussian_nb", "gaussian_bayes"]


def plan_sweep(composer: Composer, arguments: Sequence[str], worker: InProcess) -> Plan:
    typed = parse_grid(arguments)
    if typed.get("experiment") != ["auto"]:
        return make_plan(composer, arguments)
    # The settings of a model or a split that is not chosen yet would be refused.
    later = ("model.", "split.")
    draft = make_plan(composer, [each for each in arguments if not each.startswith(later)])
    draft = replace(draft, jobs=draft.fits)
    sources = {digest(job.settings.data): job.settings for job in draft.jobs}
    sizes: dict[str, Size] = {
        key: worker.call("pipeline.sweep.preflight:measure_data", settings)
        for key, settings in sources.items()
    }

    chosen = list(arguments)
    is_open = not typed.keys() & {"split", "split.test_size"}
    fewest = min(size.documents for size in sizes.values())
    if is_open and fewest and all(each.choices.split == "holdout" for each in sources.values()):
        if all(each.data.get("time") for each in sources.values()):
            chosen.append("split=time")
        elif max(size.documents for size in sizes.values()) < FEWEST_WITHOUT_FOLDS:
            chosen.append("split=kfold")
    left_out: list[str] = []
    if "model" not in typed:
        models = list(dict.fromkeys(job.settings.choices.model for job in draft.jobs))
        if any(each.data.get("numeric") for each in sources.values()):
            models = list(FOR_POINTS)
        elif reason := worker.call("pipeline.sweep.preflight:why_no_encoders"):
            left_out.append(f"Pretrained encoders are left out. {reason}")
        else:
            models += ENCODERS
            about_models = [each for each in chosen if not each.startswith("model.")]
            seconds = sweep_seconds(make_plan(composer, [*about_models, "model=finetune"]), sizes)
            if seconds <= MOST_SECONDS_TO_FINETUNE:
                models.append("finetune")
            else:
                left_out.append(f"finetune is left out, as it would add {in_words(seconds)}.")
        semi = ["bayes_semi", "embed_semi"] if "embed" in models else ["bayes_semi"]
        hides_all = any(typed.get(key) == ["0"] for key in ("split.per_class", "split.train_size"))
        if hides_all:
            models = semi
        elif not all(size.can_train for size in sizes.values()):
            models = semi[-1:] if not fewest else semi  # with no score, there is no choosing
        elif all(size.gains_from_pool for size in sizes.values()):
            models += semi
        if any(each.data.get("columns") for each in sources.values()):
            unable = [name for name in models if name in NO_COLUMNS]
            left_out += [f"{name} is left out, as it can't use columns." for name in unable]
            models = [name for name in models if name not in unable] or models
        chosen.append(f"model={','.join(models)}")

    plan = make_plan(composer, chosen)
    say(_announcement(plan, sizes), *left_out)
    is_small = all(
        size.words + size.unlabelled_words < MOST_WORDS_AT_ONCE for size in sizes.values()
    )
    return replace(plan, is_small=is_small and not any(job.settings.tune for job in plan.jobs))


def _announcement(plan: Plan, sizes: dict[str, Size]) -> str:
    models, splits = (
        ", ".join(dict.fromkeys(getattr(job.settings.choices, key) for job in plan.jobs))
        for key in ("model", "split")
    )
    documents = sum(size.documents for size in sizes.values())
    if not documents:
        return f"With no labels there is nothing to compare, so this fits {models} alone."
    return (
        f"Comparing {models} on {documents:,} documents, with split={splits}. These "
        f"{len(plan.fits)} fits will take {in_words(sweep_seconds(plan, sizes))}."
    )
