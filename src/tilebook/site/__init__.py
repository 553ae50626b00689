"""MkDocs hooks. They read `docs/recorded/` and import neither torch nor TileLang."""
