"""`python -m rsmap` is the `rsmap` command."""

from rsmap.cli import main

if __name__ == "__main__":
    main(prog_name="rsmap")
