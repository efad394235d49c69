"""`report` and `ui`."""

import click

from burnish.cli import flags
from burnish.cli.output import print_json, say


@click.command("report")
@click.argument("target", metavar="RUN|SKILL")
@flags.as_json
def report_command(target: str, as_json: bool) -> None:
    """Show the report of a run, finished or not, or of a skill's latest run."""
    from burnish.ledger.ledger import Ledger
    from burnish.reports.summary import benchmark_md
    from burnish.workflows.changes import find_run

    with Ledger() as ledger:
        run = find_run(ledger, target)
        rounds = ledger.runs.rounds(run.id)
    if as_json:
        print_json({**run.data.get("result", {}), "run": run.id, "state": run.state, "rounds": rounds})
    else:
        say(benchmark_md(run, rounds))
