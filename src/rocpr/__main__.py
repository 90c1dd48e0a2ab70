"""`python -m rocpr` is the `rocpr` command."""

from rocpr.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
