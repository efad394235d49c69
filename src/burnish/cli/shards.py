"""The `--shard` flag. Its value arrives as a `Shard`, which is the whole list when the flag is not given."""

import click

from burnish.core.shards import parse_shard

shard = click.option(
    "--shard",
    default="1/1",
    metavar="I/N",
    callback=lambda context, flag, text: parse_shard(text),
    help="Do only part I of N of the skills, for one job of a CI matrix.",
)
