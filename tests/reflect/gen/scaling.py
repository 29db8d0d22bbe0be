"""Prints troupe-gen's processor time for a header, and for one ten times as long. Usage: scaling.py TROUPE_GEN"""
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

CLASS = """/** One of many. */
TCLASS(NetPriority=2)
typedef struct Thing{n} {{
    tr_actor base;
    TPROPERTY(Replicated, Range=(0, 100), Default=5) int32_t health;
    TPROPERTY(Replicated) TARRAY(tr_string) names;
    TPROPERTY(Replicated) TREF(Thing0) first;
}} Thing{n};
TFUNCTION(Server, Reliable)
void Thing{n}_Poke(Thing{n} *self, int32_t force);
"""


def seconds_for(tool: str, lines: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder, "things.h")
        classes = (CLASS.format(n=n) for n in range(lines // CLASS.count("\n")))
        header.write_text("#include <troupe/server.h>\n" + "".join(classes))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([tool, "--out", folder, header], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    short, long = (min(seconds_for(sys.argv[1], lines) for _ in range(3)) for lines in (10_000, 100_000))
    print(f"10,000 lines: {short:.3f} s; 100,000 lines: {long:.3f} s; ratio {long / short:.1f}")
