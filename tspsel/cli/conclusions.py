"""What a model's scores say, in sentences."""

from typing import Any

from tspsel.cli.scores import heading
from tspsel.selection.baselines import single_best_name
from tspsel.wording import figure

_SIGNIFICANT = 0.05


def conclusions(record: dict[str, Any]) -> list[str]:
    """A line for each test against a baseline, and one for the gap to the oracle."""
    lines = [_against_baseline(record, test) for test in record["baseline_tests"]]
    if record.get("model_gap_closed") is not None:
        whole, own, pick = (round(100 * record[f"{who}gap_closed"]) for who in ("", "model_", "pick_"))
        lines.append(
            f"Of the gap from {single_best_name(record, 'running ')} to the oracle, its plan closes {whole}%: "
            f"{whole - own}% with no model, and {own}% by the model. Its pick alone closes {pick}%."
        )
    return lines


def _against_baseline(record: dict[str, Any], test: dict[str, Any]) -> str:
    metric = test["metric"]
    if metric == "accuracy":
        answer, baseline = "Its likeliest class", f"always saying {record['majority']}"
    elif metric == "mse":
        answer, baseline = "Its estimate", "guessing from the size"
    elif metric.startswith("pick_"):
        answer, baseline = "Its pick", single_best_name(record, "running ")
    else:
        answer, baseline = "Its plan", "the best plan with no model"
    how = {"model": "does better", "baseline": "does worse", None: "does no better"}[test["better"]]
    luck = ", which may be luck" if test["better"] and test["p"] > _SIGNIFICANT else ""
    measure = heading(metric.removeprefix("pick_"), record)
    return f"{answer} {how} than {baseline}, by {measure}: p = {test['p']:.2g}{luck}."


def noise_text(record: dict[str, Any]) -> list[str]:
    """A paragraph on how far the labels are noise, if the record says."""
    if "label_noise" not in record:
        return []
    if not (noise := record["label_noise"]):
        return ["Without two runs of every solver on an instance, there is no telling how far the winners are luck."]
    advice = {
        "time": "On most instances no run finished, so a longer time limit would help most.",
        "runs": "Much of the oracle's lead is luck, so more runs of each solver would help most.",
        "instances": "The labels are steady enough, so more instances would help a model more than more runs.",
    }
    return [
        f"Two seeds name the same winner {noise['winner_agreement']:.0%} of the time. Over {noise['instances']} "
        f"instances, the single best solver has a PAR10 of {figure(noise['sbs_par10'])} and the oracle "
        f"{figure(noise['vbs_par10'])}, or {figure(noise['cross_seed_vbs_par10'])} when it chooses on some seeds and "
        f"is scored on another. {advice[noise['advice']]}"
    ]
