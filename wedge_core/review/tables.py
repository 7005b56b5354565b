"""Tables of accounts, groups, verdicts and runs, as they are shown and exported."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wedge_core.evidence.reasons import join_reasons
from wedge_core.formatting import format_local_time
from wedge_core.models.ranking import Ranking
from wedge_core.review.queue import QueueOptions, select_queue_rows
from wedge_core.store.records import Run, Version
from wedge_core.workspace.snapshot import ReviewSnapshot


def build_queue_table(snapshot: ReviewSnapshot, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the export of the queue `rows`, with `verdict` and `reasons` columns."""
    table = rows.drop(columns=["new", "grouped"])
    if not rows["ring"].any():
        table = table.drop(columns="ring")
    return table.assign(
        verdict=[snapshot.verdicts.get(account_id, "") for account_id in rows["id"]],
        reasons=_format_reasons(snapshot, rows.index.to_numpy()),
    )


def build_score_table(
    snapshot: ReviewSnapshot, previous_ranking: Ranking | None, top_k: int
) -> pd.DataFrame:
    """Return all scores in rank order, with `verdict` and `new` columns.

    `new` marks the accounts that entered the queue's `top_k` since `previous_ranking`.
    """
    table = snapshot.ranked.scores(explained=top_k)
    queue_rows = select_queue_rows(snapshot, QueueOptions(top_k), previous_ranking)
    verdict_indices = snapshot.dataset.find_account_indices(snapshot.verdicts)
    verdicts = np.full(len(table), "", object)
    verdicts[snapshot.ranking.ranks[verdict_indices] - 1] = list(snapshot.verdicts.values())
    is_new = np.zeros(len(table), bool)
    is_new[queue_rows["rank"][queue_rows["new"]] - 1] = True
    if top_k:
        # Confirmed fraud fills the first ranks, so the queue may extend beyond rank `top_k`.
        reasons = _format_reasons(snapshot, queue_rows.index.to_numpy())
        table.loc[queue_rows["rank"] - 1, "reasons"] = reasons
    return table.assign(verdict=verdicts, new=is_new)


def build_member_table(snapshot: ReviewSnapshot, account_indices: np.ndarray) -> pd.DataFrame:
    """Return `id`, `rank` and `verdict` for each of `account_indices`."""
    account_ids = snapshot.dataset.accounts[account_indices]
    verdicts = [snapshot.verdicts.get(account_id, "") for account_id in account_ids.tolist()]
    ranks = snapshot.ranking.ranks[account_indices]
    return pd.DataFrame({"id": account_ids, "rank": ranks, "verdict": verdicts})


def build_group_table(snapshot: ReviewSnapshot) -> pd.DataFrame:
    """Return every group member with its attention, in the format that groups are imported from.

    Members that are absent from this version of the data have no attention and no rank.
    """
    annotations = snapshot.annotations
    table = snapshot.ranked.get_attention_table(snapshot.groups, snapshot.labels)
    stored_groups = [entry.value for entry in annotations.state["group"].values()]
    absent_rows = [
        {"group": group["name"], "id": account_id, "label": group["label"], "note": group["note"]}
        for group in stored_groups
        for account_id in sorted(annotations.find_absent_ids(group["members"]))
    ]
    table = pd.concat([table, pd.DataFrame(absent_rows)], ignore_index=True)
    return table.astype({"rank": "Int64"})


def build_verdict_table(snapshot: ReviewSnapshot) -> pd.DataFrame:
    """Return every verdict but the blind ones, with the account's rank when it was given."""
    rows = []
    for account_id, consensus in snapshot.annotations.consensus.items():
        if not consensus.is_blind:
            entry = consensus.deciding_entry
            time = format_local_time(entry.value.get("confirmed") or entry.time)
            rows.append((account_id, consensus.verdict, entry.value["rank"], entry.author, time))
    table = pd.DataFrame(rows, columns=["id", "verdict", "rank", "author", "time"])
    return table.astype({"rank": "Int64"})


def build_run_table(runs: Sequence[Run], versions: Sequence[Version]) -> pd.DataFrame:
    """Return one row for each of `runs`. `versions` lists all data versions, oldest first."""

    def build_row(run: Run) -> dict[str, object]:
        version = versions[run.version - 1]
        dataset_filter = replace(version.dataset_filter, ignore=run.ignored_columns)
        source_number = run.source_run_number
        return {
            "run": run.number,
            "time": format_local_time(run.time),
            "by": run.author,
            "model": f"of run {source_number}" if source_number else run.config.model,
            "groups": run.group_count,
            "verdicts": run.verdict_count,
            "quality": run.quality.grade if run.quality else "",
            "kept": "approved" if run.is_approved else "" if run.directory else "pruned",
            "data": f"Version {run.version}. {dataset_filter}".strip(),
        }

    return pd.DataFrame(map(build_row, runs))


def _format_reasons(snapshot: ReviewSnapshot, account_indices: np.ndarray) -> list[str]:
    return [join_reasons(reasons) for reasons in snapshot.ranked.get_reasons(account_indices)]
