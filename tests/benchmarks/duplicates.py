"""How often `candidates` offers a report's real duplicate, and at what cost. See docs/benchmarks.md.

python -m tests.benchmarks.duplicates DATA
"""

import gzip
import json
import math
import re
import sys
import time
import tracemalloc
from collections import Counter
from pathlib import Path

from loopwright.analysis.duplicates import WORTH_SHOWING, BugReport, candidates
from tests.benchmarks.excerpt import PARTS, part_of
from tests.benchmarks.measuring import verdict


def tf_idf(reports, of):
    """The baseline: cosine of sublinear term frequencies, with no stop list."""
    counts = [Counter(re.findall(r"\w\w+", f"{each.title} {each.body}".lower())) for each in reports]
    spread = Counter(term for count in counts for term in count)
    vectors = [
        {term: (1 + math.log(times)) * math.log(len(counts) / spread[term]) for term, times in count.items()}
        for count in counts
    ]

    def closeness(one, other):
        return sum(one[term] * other[term] for term in one.keys() & other) / (
            math.hypot(*other.values()) or 1
        )

    return {
        report.id: [
            reports[other].id
            for other in sorted(range(at), key=lambda other: -closeness(vectors[at], vectors[other]))
        ]
        for at, report in enumerate(reports)
        if report.id in of
    }


def quality(rows, reports):
    group = {row["id"]: row["duplicate_of"] or row["id"] for row in rows}
    repeats = {row["id"] for row in rows if row["duplicate_of"]}
    started = time.process_time()
    found = candidates(reports, top=10)
    seconds, in_top_5 = time.process_time() - started, Counter()
    print(f"all {len(reports)} reports: {seconds:.1f} CPU s")
    ours = {id_: [each.id for each in offered] for id_, offered in found.items()}
    for name, offers in (("candidates", ours), ("tf-idf", tf_idf(reports, repeats))):
        for part in PARTS:
            asked = [id_ for id_ in repeats if part_of(group[id_]) == part]
            hits = [
                sum(group[id_] in map(group.get, offers[id_][:top]) for id_ in asked) for top in (1, 5, 10)
            ]
            print(f"{name}, {part}: hits in the top 1, 5, 10 of {len(asked)}: {hits}")
            in_top_5[name] += hits[1]
    for threshold in sorted({0.2, WORTH_SHOWING, 0.3, 0.5, 0.7}):
        shown = {id_: [each.id for each in found[id_][:5] if each.score >= threshold] for id_ in found}
        right = sum(group[id_] in map(group.get, offered) for id_, offered in shown.items())
        print(f"score >= {threshold}: {sum(map(bool, shown.values()))} reports flagged, {right} rightly")
    return {
        "TF-IDF's recall at 5, or better": in_top_5["candidates"] >= in_top_5["tf-idf"],
        "under 30 CPU s for 2,500 reports": seconds / len(reports) < 30 / 2500,
    }


def growth(reports):
    """Each copy has its own long words, so that the vocabulary grows with the tracker."""
    for copies in (1, 10):
        grown = [
            BugReport((copy, id_), title, re.sub(r"\w{12,}", rf"\g<0>{copy}", body))
            for copy in range(copies)
            for id_, title, body in reports
        ]
        newest = [each.id for each in grown[-20:]]
        started = time.process_time()
        candidates(grown, of=newest)
        seconds = time.process_time() - started
        tracemalloc.start()
        candidates(grown, of=newest)
        print(f"20 of {len(grown)}: {seconds:.1f} CPU s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def main(data):
    rows = [*map(json.loads, gzip.decompress((data / "reports.jsonl.gz").read_bytes()).splitlines())]
    reports = [BugReport(row["id"], row["title"], row["body"] or "") for row in rows]
    targets = quality(rows, reports)
    growth(reports)
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
