"""Which trials of several folders are the same thing. A runner sees to that within one folder.

Each folder makes claims about a business, an agent or a strategy. Folders whose claims clash are kept apart.
"""

import json
from collections.abc import Hashable, Iterable
from pathlib import Path

import polars as pl

_WORLD = ["business", "business_version", "edition", "settings"]
Claims = dict[Hashable, set[Hashable]]


def kept_apart(trials: pl.DataFrame, folders: list[Path]) -> pl.DataFrame:
    """Give unlike things unlike names. `named_*` keep the study's own, and `apart` says why they differ.

    `edition` is empty unless a business of one version differs between folders.
    """
    canonical = {text: json.dumps(json.loads(text), sort_keys=True) for text in trials["settings"].unique()}
    trials = trials.with_columns(
        pl.col("settings").replace(canonical),
        pl.col("arm", "agent", "memory").name.prefix("named_"),
        folder=pl.Series(map(str, folders), dtype=pl.String).gather(trials["run"] - 1),
        apart=pl.lit(None, pl.String),
    )
    baselines = pl.when(pl.col("idle_outcome").is_not_null()).then(
        pl.struct("idle_outcome", "expert_outcome").hash()
    )
    trials = _split(
        trials.with_columns(edition=pl.lit("")),
        ["business", "business_version"],
        "edition",
        "the business does not behave the same in each folder",
        [(["settings"], pl.col("business_identity")), (["settings", "seed"], baselines)],
    )
    trials = _split(
        trials,
        ["memory"],
        "memory",
        "the strategy's source or options differ",
        [([], pl.col("memory_identity"))],
    )
    trials = _split(
        trials,
        ["agent"],
        "agent",
        "the agent's source, server, options or limits differ",
        [(["business"], pl.col("agent_identity"))],
    )
    # The same seed played on two occasions may be the very thing that is being compared.
    trials = _split(
        trials,
        ["agent"],
        "agent",
        "more than one folder has played the same seeds",
        [([*_WORLD, "memory", "seed"], pl.col("run"))],
    )
    number = pl.col("trial").min().over("arm", "kind", *_WORLD, "agent", "memory")
    trials = trials.with_columns(number=number).with_columns(
        pl.col("number").rank("dense").over("arm", "kind")
    )
    clash = pl.col("number").max().over("arm", "kind") > 1
    return trials.with_columns(
        arm=pl.when(clash).then(pl.format("{} #{}", "arm", "number")).otherwise("arm"),
        apart=pl.when(clash)
        .then(pl.col("apart").fill_null("their versions or settings differ"))
        .otherwise("apart"),
    ).drop("number")


def _split(
    trials: pl.DataFrame, thing: list[str], column: str, why: str, claims: list[tuple[list[str], pl.Expr]]
) -> pl.DataFrame:
    """Where folders disagree on a `thing`, add their names to `column`. A claim is a value by some keys."""
    if trials["run"].n_unique() < 2:
        return trials
    names = []
    for key, rows in trials.filter(kind="trial").group_by(thing):
        groups = _agreeing(
            (folder, _claims(own, claims)) for (folder,), own in rows.group_by("folder", maintain_order=True)
        )
        names += [(*key, folder, ", ".join(group)) for group in groups for folder in group if len(groups) > 1]
    on = [*thing, "folder"]
    found = pl.DataFrame(
        names, {name: trials.schema[name] for name in on} | {"group": pl.String}, orient="row"
    )
    renamed = pl.col("group") if column == "edition" else pl.format("{} ({})", column, "group")
    split = pl.col("group").is_not_null()
    return (
        trials.join(found, on=on, how="left", maintain_order="left")
        .with_columns(
            pl.when(split).then(renamed).otherwise(column).alias(column),
            apart=pl.when(split).then(pl.col("apart").fill_null(why)).otherwise("apart"),
        )
        .drop("group")
    )


def _claims(trials: pl.DataFrame, claims: list[tuple[list[str], pl.Expr]]) -> Claims:
    found: Claims = {}
    for keys, value in claims:
        for *key, claimed in trials.select(*keys, claimed=value).drop_nulls("claimed").unique().iter_rows():
            found.setdefault(tuple(key), set()).add(claimed)
    return found


def _agreeing(folders: Iterable[tuple[str, Claims]]) -> list[list[str]]:
    """Each folder joins the first group of which it contradicts nothing."""
    groups: list[tuple[list[str], Claims]] = []
    for folder, claims in folders:
        for names, known in groups:
            if all(known.get(key, claimed) == claimed for key, claimed in claims.items()):
                names.append(folder)
                known.update(claims)
                break
        else:
            groups.append(([folder], claims))
    return [names for names, _ in groups]
