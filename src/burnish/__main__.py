"""The `burnish` command."""

import sys


def main() -> None:
    args = sys.argv[1:]
    # An agent waits for its hook after every tool call, so this path imports almost nothing.
    if args[:1] == ["hook"] and not {"-h", "--help"} & set(args):
        from burnish.hook.spool import run_hook

        sys.exit(run_hook())

    from burnish.cli.main import run

    sys.exit(run(args))


if __name__ == "__main__":
    main()
