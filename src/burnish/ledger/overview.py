"""Counts and pages over the whole ledger, which stay quick however much it holds."""

from dataclasses import dataclass

from burnish.core.changes import Change
from burnish.core.runs import Run
from burnish.ledger.database import where
from burnish.ledger.ledger import Ledger


@dataclass(frozen=True)
class Measured:
    """What the ledger last measured of a skill. `rate` is None when no run gave a pass rate."""

    name: str
    rate: float | None


def measured_skills(ledger: Ledger) -> dict[str, Measured]:
    """By folder, each skill that was run or changed, with the latest pass rate of the text that it kept."""
    rows = ledger.db.rows(
        """SELECT skill, name, CASE
               WHEN kind = 'eval' THEN json_extract(data, '$.result.pass_rate')
               WHEN kind NOT IN ('improve', 'prune') THEN NULL
               WHEN json_extract(data, '$.result.change') IN (SELECT id FROM changes WHERE state = 'landed')
                   THEN json_extract(data, '$.result.after')
               ELSE json_extract(data, '$.result.before') END
           FROM runs ORDER BY started"""
    )
    changed = ledger.db.rows("SELECT skill, json_extract(data, '$.name') FROM changes GROUP BY skill")
    found = {skill: Measured(name, None) for skill, name in changed}
    for skill, name, rate in rows:
        if rate is not None or skill not in found:
            found[skill] = Measured(name, rate)
    return found


def count(ledger: Ledger, table: str, **conditions: object) -> int:
    clause, values = where(**conditions)
    return int(ledger.db.rows(f"SELECT count(*) FROM {table} {clause}", *values)[0][0])


def pending_by_skill(ledger: Ledger) -> dict[str, int]:
    rows = ledger.db.rows("SELECT skill, count(*) FROM decisions WHERE state = 'pending' GROUP BY skill")
    return dict(map(tuple, rows))


def page_of_runs(ledger: Ledger, start: int, size: int, skill: str | None = None) -> list[Run]:
    """Newest first."""
    return [ledger.runs.get(one) for one in _ids(ledger, "runs", "started DESC", start, size, skill=skill)]


def page_of_changes(ledger: Ledger, start: int, size: int) -> list[Change]:
    """Newest first."""
    return list(filter(None, map(ledger.changes.get, _ids(ledger, "changes", "time DESC", start, size))))


def pending_ids(ledger: Ledger) -> list[str]:
    """Oldest first."""
    return _ids(ledger, "decisions", "time", 0, -1, state="pending")


def _ids(ledger: Ledger, table: str, order: str, start: int, size: int, **conditions: object) -> list[str]:
    clause, values = where(**conditions)
    rows = ledger.db.rows(f"SELECT id FROM {table} {clause} ORDER BY {order} LIMIT ? OFFSET ?", *values, size, start)
    return [row[0] for row in rows]


def running(ledger: Ledger) -> list[Run]:
    """The runs that never said they had stopped, the last to be updated last."""
    return [ledger.runs.get(one) for one in _ids(ledger, "runs", "updated", 0, -1, state="running")]


def activity(ledger: Ledger) -> list[object]:
    """Figures of which one changes whenever any run gets further."""
    figures = ("max(updated) FROM runs", "count(*) FROM journal", "max(id) FROM trials", "count(*) FROM rounds")
    return list(ledger.db.rows("SELECT " + ", ".join(f"(SELECT {figure})" for figure in figures))[0])


def shown_phase(ledger: Ledger, run: str) -> str:
    """The phase whose trials stand for a run: its confirmation, or failing that its first measurement."""
    sql = "SELECT 1 FROM trials WHERE run = ? AND phase = ? LIMIT 1"
    return next((phase for phase in ("confirm", "eval", "initial") if ledger.db.rows(sql, run, phase)), "")


def shown_cases(ledger: Ledger, run: str) -> list[str]:
    return _distinct(ledger, run, "case_id")


def shown_versions(ledger: Ledger, run: str) -> list[str]:
    return _distinct(ledger, run, "version")


def _distinct(ledger: Ledger, run: str, column: str) -> list[str]:
    sql = f"SELECT {column} FROM trials WHERE run = ? AND phase = ? GROUP BY {column} ORDER BY min(id)"
    return [row[0] for row in ledger.db.rows(sql, run, shown_phase(ledger, run))]


def judged_cases(ledger: Ledger, runs: int) -> list[tuple[str, str]]:
    """Each run and case of the latest `runs` runs that had a judge."""
    rows = ledger.db.rows(
        """SELECT DISTINCT run, case_id FROM trials WHERE run IN (
               SELECT id FROM runs WHERE json_extract(data, '$.judge') IS NOT NULL ORDER BY started DESC LIMIT ?)""",
        runs,
    )
    return [(run, case) for run, case in rows]


def evidence_stamp(ledger: Ledger) -> tuple[object, ...]:
    """Differs whenever evidence is added, replaced or deleted."""
    sql = "SELECT (SELECT count(*) FROM evidence), rowid, id, data FROM evidence ORDER BY rowid DESC LIMIT 1"
    return tuple(value for row in ledger.db.rows(sql) for value in row)
