"""The `tilebook` command."""

import argparse
import difflib
import gc
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tilebook.core import paths
from tilebook.core.status import INTERRUPTED, NO_GPU, USAGE_ERROR
from tilebook.exercises.folder import copy_out
from tilebook.explain import command as explain_command
from tilebook.site.output_folder import OutputFolder, Refusal

CLOSED_PIPE = 141  # as a shell reports SIGPIPE
_LAUNCH = Path(__file__).resolve().with_name("_launch.py")


def _mkdocs(*arguments: str) -> int:
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")  # the project pins MkDocs below 2
    gc.set_threshold(50_000)  # a build keeps nearly all that it makes, so collecting is wasted
    # Imported here, so that `tilebook run` and `--help` do not wait for MkDocs.
    import click
    from mkdocs.__main__ import cli

    try:
        cli([*arguments, "--config-file", str(paths.CONFIG)], "tilebook", standalone_mode=False)
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
        return error.exit_code
    return 0


def _say(message: str) -> None:
    print(f"tilebook: {message}", file=sys.stderr)


def _fail(message: str) -> int:
    _say(message)
    return USAGE_ERROR


def _reason(error: OSError) -> str:
    return f"{error.strerror or error}" + f" ({error.filename})" * bool(error.filename)


def _serve(args: argparse.Namespace) -> int:
    address = f"{args.host}:{args.port}"
    try:  # MkDocs would find out only after building the whole book
        family = socket.AF_INET6 if ":" in args.host else socket.AF_INET
        socket.create_server((args.host, args.port), family=family).close()
    except OSError as error:
        return _fail(
            f"cannot listen on {address} ({error.strerror}). "
            "Choose another address with --port or --host."
        )
    return _mkdocs("serve", "--livereload", "--no-strict", "--dev-addr", address)


def _draft(site: Path) -> int:
    """Build both editions at once, and put the Chinese inside the English."""
    from tilebook.site.translation import editions

    site.mkdir()
    chinese = site.with_name(editions.LANGUAGE)
    with editions.start(paths.CONFIG, chinese) as child:
        try:
            status = _mkdocs("build", "--strict", "--site-dir", str(site)) or child.wait()
        finally:
            child.kill()
    if status == 0:
        chinese.rename(site / chinese.name)
    return status


def _build(args: argparse.Namespace) -> int:
    output = OutputFolder(Path(os.path.realpath(args.output)))
    if output.path.is_relative_to(paths.DOCS.resolve()):
        return _fail(f"{output.path} is among the book's own pages. Name another folder with -o.")
    try:
        output.check()
        with tempfile.TemporaryDirectory(prefix="tilebook-") as drafts:
            if status := _draft(draft := Path(drafts, "site")):
                return status
            saved = output.fill(draft)
    except Refusal as refusal:
        return _fail(str(refusal))
    except OSError as error:
        return _fail(f"cannot build into {output.path}: {_reason(error)}.")
    if saved:
        print(f"The earlier build kept no list of its files, so those replaced are now in {saved}.")
    print(f"The book: {output.path}")
    return 0


def _script(name: str) -> Path:
    """The file that a path names, or the book's example of that name. Raises LookupError."""
    examples = {path.stem: path for path in paths.example_files()}
    path = Path(name)
    if path.suffix == ".py" and path.is_file():
        return path
    if path.name != name or (path.suffix and path.exists()):
        problem = "is not a Python file" if path.exists() else "does not exist"
        hint = f" `tilebook run {path.stem}` runs the book's own." * (path.stem in examples)
        raise LookupError(f"{name} {problem}.{hint}")
    if example := examples.get(path.stem):
        if Path(example.name).is_file() and not example.samefile(example.name):
            _say(f"this is the book's copy. `tilebook run {example.name}` runs the one here.")
        return example
    close = [known for known in examples if path.stem in known]
    close = close or difflib.get_close_matches(path.stem, examples)
    hint = f"Did you mean {' or '.join(close)}?" if close else "`tilebook run` lists them."
    raise LookupError(f"there is no example named {path.stem!r}. {hint}")


def _run_script(script: Path, arguments: Sequence[str]) -> int:
    status = subprocess.call([sys.executable, str(_LAUNCH), str(script), *arguments])
    return status if status >= 0 else 128 - status


def _run(args: argparse.Namespace) -> int:
    if args.example is None:
        print("\n".join(path.stem for path in paths.example_files()))
        return 0
    try:
        script = _script(args.example)
    except LookupError as error:
        return _fail(str(error))
    return _run_script(script, args.arguments)


def _doctor(args: argparse.Namespace) -> int:
    status = _run_script(paths.EXAMPLES / "ch00_check_env.py", ["--static-only"] * args.static_only)
    return 0 if status == NO_GPU else status  # a laptop is a healthy machine


def _exercises(args: argparse.Namespace) -> int:
    if args.folder.exists() and not args.folder.is_dir():
        return _fail(f"{args.folder} is a file. Name a folder, which need not exist yet.")
    try:
        copied = copy_out(args.folder)
    except OSError as error:
        return _fail(f"cannot write to {args.folder}: {error.strerror}.")
    print(copied.text())
    return 0


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tilebook", description="The TileLang Cookbook.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="serve the book on this machine")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=_port, default=8000, help="default: %(default)s")
    serve.set_defaults(handler=_serve)

    build = commands.add_parser("build", help="write the book as a static site")
    build.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("site"),
        metavar="DIR",
        help="default: ./site. Files that you add to it are kept",
    )
    build.set_defaults(handler=_build)

    run = commands.add_parser("run", help="run an example; with no name, list them")
    run.add_argument("example", nargs="?", help="such as ch13_gemm, or the path of your own copy")
    run.add_argument("arguments", nargs=argparse.REMAINDER, help="such as --static-only")
    run.set_defaults(handler=_run)

    exercises = commands.add_parser("exercises", help="copy the exercises into a folder")
    exercises.add_argument("folder", type=Path, metavar="DIR", help="no file in it is overwritten")
    exercises.set_defaults(handler=_exercises)

    explain = commands.add_parser("explain", help="show what the compiler makes of a kernel")
    explain_command.add_arguments(explain)
    explain.set_defaults(handler=explain_command.run)

    doctor = commands.add_parser("doctor", help="check this machine, and say how to fix it")
    doctor.add_argument("--static-only", action="store_true", help="do not look for a GPU")
    doctor.set_defaults(handler=_doctor)
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    if words[:1] != ["explain"] or "--run" not in words:
        return parser.parse_args(words)
    # What follows -- is the script's, and argparse would take its first word for FILE.
    end = words.index("--") if "--" in words else len(words)
    args, unknown = parser.parse_known_args(words[:end])
    if unknown:
        parser.error(
            f"the script's own arguments go after --, as in: --run -- {shlex.join(unknown)}"
        )
    args.arguments = words[end + 1 :]
    return args


def main(argv: Sequence[str] | None = None) -> int:
    try:
        try:
            args = _parse(sys.argv[1:] if argv is None else list(argv))
            return int(args.handler(args))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        _say("interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # as in `tilebook run | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting would retry
        return CLOSED_PIPE
    except OSError as error:
        return _fail(f"{_reason(error)}.")
