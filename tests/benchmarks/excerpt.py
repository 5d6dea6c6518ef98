"""How well `excerpt` finds labelled lines, and what it costs on huge logs. See docs/benchmarks.md.

python -m tests.benchmarks.excerpt quality DATA [--part development]
python -m tests.benchmarks.excerpt scale [--megabytes 100]
"""

import gzip
import hashlib
import itertools
import json
import random
import re
import resource
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean

import click

from loopwright.analysis.logs import excerpt
from tests.benchmarks.measuring import verdict

PARTS = ("development", "held-out")


def part_of(name):
    return PARTS[hashlib.sha256(str(name).encode()).digest()[0] % 3 == 0]


def labelled_logs(data, parts):
    for label in map(json.loads, (data / "labels.jsonl").read_bytes().splitlines()):
        if part_of(label["project"]) in parts:
            yield label, gzip.decompress((data / f"{label['name']}.log.gz").read_bytes())


def recall(label, chosen):
    """Where the labelled text occurs more than once, any one copy counts."""
    numbers, chosen = label["line_numbers"], set(chosen)
    shifts = [0, *(first - numbers[0] for first, _ in label["other_occurrences"])]
    return max(mean(number + shift in chosen for number in numbers) for shift in shifts)


def measures(label, log, found):
    lines = log.removesuffix(b"\n").split(b"\n")
    hits = [number for number, line in enumerate(lines, 1) if re.search(rb"(?i)error|fail", line)]
    around = sorted({near for hit in hits for near in range(max(hit - 3, 1), min(hit + 3, len(lines)) + 1)})
    labelled = {_letters(line) for line in label["lines"]}
    return {
        "excerpt": recall(label, found.line_numbers),
        "last 100": recall(label, range(len(lines) - 99, len(lines) + 1)),
        "grep -C3, last 100": recall(label, around[-100:]),
        "ceiling": min(1, 100 / len(label["line_numbers"])),
        "best has a labelled line": any(
            _letters(line) and _letters(line) in text for line in found.best for text in labelled
        ),
    }


def _letters(text):
    return re.sub("[^A-Za-z]", "", text)


@click.group()
def main():
    pass


@main.command()
@click.argument("data", type=Path)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
def quality(data, parts):
    rows, causes, agreed = defaultdict(list), defaultdict(list), defaultdict(list)
    for label, log in labelled_logs(data, parts):
        found = excerpt([log])
        rows[part_of(label["project"]), label["ci"]].append(measures(label, log, found))
        causes[label["project"]].append((_letters("".join(label["lines"])), found.cause))
        if found.is_infrastructure:
            print("infrastructure:", label["name"])
    for key, group in sorted(rows.items()):
        print(*key, f"({len(group)} logs)")
        for name in group[0]:
            print(f"  {name}: {mean(row[name] for row in group):.1%}")
    for project, logs in causes.items():
        for (text, cause), (other_text, other_cause) in itertools.combinations(logs, 2):
            kind = "same text, same cause" if text == other_text else "other text, other cause"
            agreed[part_of(project), kind].append((text == other_text) == (cause == other_cause))
    for key, pairs in sorted(agreed.items()):
        print(*key, f"{sum(pairs)} of {len(pairs)} pairs")
    shares = {" ".join(key): mean(row["excerpt"] for row in group) for key, group in sorted(rows.items())}
    sys.exit(verdict({f"85% of the labelled lines, {name}": share >= 0.85 for name, share in shares.items()}))


def _ordinary(rng):
    return b"".join(b"Compiling unit-%x v1.2 (/src/unit)\n" % rng.getrandbits(40) for _ in range(1500))


def _hostile(rng):
    seeds = (
        b"a",
        b"1",
        b"_",
        b"/a",
        b". ",
        b"a > ",
        b"\x1b[1;",
        b"at 1 ",
        b"The command ",
        b"--error",
        b"warn",
    )
    return b"".join(b"FAIL %x " % rng.getrandbits(40) + seed * (400 // len(seed)) + b"\n" for seed in seeds)


SHAPES = {
    "ordinary": _ordinary,
    "no newlines": lambda _: b"error " * 10_000,
    "only newlines": lambda _: b"\n" * 60_000,
    "one letter a line": lambda _: b"x\n" * 30_000,
    "random bytes": lambda rng: rng.randbytes(60_000),
    "hostile lines": _hostile,
}


def _cost(shape, megabytes):
    def chunks():
        rng, size = random.Random(0), 0
        while size < megabytes * 1e6:
            yield (chunk := SHAPES[shape](rng))
            size += len(chunk)

    started = time.process_time()
    excerpt(chunks())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return time.process_time() - started, peak


@main.command()
@click.option("--megabytes", type=int, multiple=True, default=(10, 100))
def scale(megabytes):
    costs = defaultdict(list)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_processes:
        for shape, size in itertools.product(SHAPES, sorted(megabytes)):
            seconds, peak = fresh_processes.submit(_cost, shape, size).result()
            print(f"{shape}, {size} MB: {seconds:.1f} CPU s, {peak} MB at the peak", flush=True)
            costs[shape].append((seconds / size, peak))
    ends = [(runs[0], runs[-1]) for runs in costs.values()]
    targets = {
        "under twice the time a megabyte in the largest log": all(
            big[0] < 2 * small[0] for small, big in ends
        ),
        "under 150 MB of memory": all(big[1] < 150 for _, big in ends),
    }
    sys.exit(verdict(targets))


if __name__ == "__main__":
    main()
