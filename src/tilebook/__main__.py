"""`python -m tilebook` is the `tilebook` command."""

from tilebook.cli import main

raise SystemExit(main())
