"""`python -m bodydouble.backend` is the `bodydouble` command."""

from .cli import main

main()
