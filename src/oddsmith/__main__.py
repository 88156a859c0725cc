"""`python -m oddsmith` is the `oddsmith` command."""

from oddsmith.cli import main

main()
