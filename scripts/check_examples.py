"""Check every example. Runs from a bare checkout, wherever torch and TileLang are installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
    from tilebook.recording.check import main

    raise SystemExit(main())
