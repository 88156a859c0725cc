"""Time oddsmith beside its peers: `python -m benchmarks [NAME ...]`, where NAME is a bench_NAME.py here."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Line


def row(line: Line) -> str:
    peer = "" if line.peer is None else f"{line.peer:.3g} {line.unit} ({line.peer_name})"
    ratio = "" if line.peer is None else f"{line.peer / line.ours:.2f}x"
    agrees = {True: "yes", False: "NO", None: ""}[None if line.agrees is None else bool(line.agrees)]
    cells = line.what, line.case, f"{line.ours:.3g} {line.unit}", peer, ratio, line.target, agrees
    return f"| {' | '.join(cells)} |"


def main() -> int:
    every = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    disagreements = 0
    for name in sys.argv[1:] or every:
        print(f"\n## {name}\n\n| what | case | ours | peer | ratio | target | agree |\n{'|---' * 7}|")
        for line in import_module(f"benchmarks.bench_{name}").run():
            print(row(line), flush=True)
            disagreements += line.agrees is not None and not line.agrees
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
