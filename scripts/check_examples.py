"""Check every example. Runs from a bare checkout, wherever torch and TileLang are installed."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    source = str(Path(__file__).resolve().parents[1] / "src")
    sys.path.insert(0, source)
    # The examples that time a ladder read it through the package.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [source, os.getenv("PYTHONPATH")]))
    from tilebook.recording.check import main

    raise SystemExit(main())
