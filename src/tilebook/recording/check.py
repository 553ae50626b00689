"""Check every example: compile it with no GPU, or run it on one and record what it measures."""

import argparse
import datetime
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tilebook import paths, records
from tilebook.recording import jobs
from tilebook.recording.jobs import Job, Outcome
from tilebook.records import Json, Records
from tilebook.scripts import Script, select

# Asked of a child process, so that this one holds no GPU memory while the examples are timed.
_PROBE = """
import torch, _harness
if torch.cuda.is_available() and torch.cuda.get_device_capability() >= (8, 0):
    print(_harness.lowering(), "sm_80")
"""


def runnable_archs() -> set[str]:
    """The lowerings that this machine's GPU can run. Exit if there are none."""
    probe = subprocess.run(
        [sys.executable, "-c", _PROBE], cwd=paths.EXAMPLES, capture_output=True, text=True
    )
    if probe.returncode:
        print("torch does not load: run `make setup`.", file=sys.stderr)
        raise SystemExit(jobs.MISSING)
    if not probe.stdout.split():
        print("PyTorch sees no GPU of sm_80 or later: use --static-only.", file=sys.stderr)
        raise SystemExit(jobs.NO_GPU)
    return set(probe.stdout.split())


def gpu_record(script: Script, outcomes: Sequence[Outcome], earlier: Json | None = None) -> Json:
    """One example's results on one GPU. Other lowerings in `earlier` stay, if still current."""
    first = outcomes[0].report
    is_current = earlier and (earlier["source_hash"], earlier["versions"]) == (
        script.hash,
        first["versions"],
    )
    kept = earlier if earlier and is_current else {"runs": {}, "rows": []}
    runs = {
        outcome.job.arch: {key: outcome.report[key] for key in ("output", "steps")}
        for outcome in outcomes
        if "--bench" not in outcome.job.flags
    }
    rows = [row for row in kept["rows"] if row["arch"] not in runs]
    rows += [row for outcome in outcomes for row in outcome.report["rows"]]
    return {
        "format": records.FORMAT,
        "gpu": first["gpu"],
        "date": datetime.date.today().isoformat(),
        "versions": first["versions"],
        "example": script.name,
        "source_hash": script.hash,
        "rows": sorted(rows, key=lambda row: row["arch"]),
        "runs": dict(sorted((kept["runs"] | runs).items())),
    }


def write_gpu_records(outcomes: Sequence[Outcome], store: Records) -> None:
    """Record each example that passed in full. One that failed keeps its old record."""
    for script in dict.fromkeys(outcome.job.script for outcome in outcomes):
        own = [outcome for outcome in outcomes if outcome.job.script == script]
        if any(outcome.status for outcome in own):
            continue
        path = store.bench_path(own[0].report["gpu"], script.name)
        record = gpu_record(script, own, records.read(path) if path.exists() else None)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(records.as_text(record), encoding="utf-8")
        print(f"recorded {path.name}")


def stale_measurements(scripts: Sequence[Script], store: Records) -> list[str]:
    return [
        f"{script.name} has changed since it ran on the {record['gpu']}"
        for script in scripts
        for record in store.measured(script.name)
        if record["source_hash"] != script.hash
    ]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="check_examples.py", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of an example's name")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--static-only", action="store_true", help="compile, and check the claims")
    mode.add_argument("--gpu", action="store_true", help="run each lowering that the GPU can")
    mode.add_argument("--stale", action="store_true", help="fail if a GPU record is out of date")
    parser.add_argument("--bench", action="store_true", help="with --gpu: time them, and record")
    parser.add_argument("--arch", choices=("sm_80", "sm_90a", "sm_100a"), help="only this one")
    parser.add_argument("--jobs", type=_positive, metavar="N", help="examples to run at a time")
    parser.add_argument(
        "--timeout", type=_positive, default=jobs.TIME_LIMIT, metavar="SECONDS", help="for each run"
    )
    parser.add_argument("--examples", type=Path, default=paths.EXAMPLES, metavar="DIR")
    parser.add_argument("--records", type=Path, default=paths.RECORDED, metavar="DIR")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    if args.bench and not args.gpu:
        parser.error("--bench needs --gpu")
    try:
        scripts = select(args.names, args.examples)
    except LookupError as error:
        parser.error(str(error))
    store = Records(args.records)
    if args.stale:
        stale = stale_measurements(scripts, store)
        print("\n".join(stale) or "No GPU record is stale.")
        return jobs.FAILED if stale else 0

    runnable = runnable_archs() if args.gpu else None
    flags = () if args.gpu else ("--static-only",)
    wanted = [Job(s, arch, flags) for s in scripts for arch in s.archs if args.arch in (None, arch)]
    planned = [job for job in wanted if runnable is None or job.arch in runnable]
    for job in wanted:
        if job not in planned:
            print(f"not run, because this GPU cannot: {job}")
    if not planned:
        print("Nothing was checked: no example fits those options.", file=sys.stderr)
        return jobs.NO_GPU if wanted else jobs.MISSING

    outcomes = jobs.run_jobs(planned, args.jobs or jobs.default_workers(), time_limit=args.timeout)
    if args.bench:
        passed = [outcome.job for outcome in outcomes if not outcome.status]
        timed = [Job(j.script, j.arch, ("--bench",)) for j in passed if j.script.has_benchmarks]
        outcomes += jobs.run_jobs(timed, 1, time_limit=args.timeout)  # each has the GPU to itself
        write_gpu_records(outcomes, store)
    return jobs.exit_status(outcomes)
