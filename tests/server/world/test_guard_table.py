"""guard_test.c calls every function that a game can."""
import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parents[2] / "server/include/troupe"
# The first two answer for anything, and the others take no object.
UNGUARDED = {"tr_is_valid", "tr_id_of", "tr_ticket_redeem", "tr_table_find", "tr_table_count", "tr_table_row_at",
             "tr_table_row_name_at", "tr_job_is_abandoned"}


def test_no_public_function_is_missing_from_the_table():
    declared = set()
    for header in set(HEADERS.glob("*.h")) - {HEADERS / "testing.h"}:
        declared |= set(re.findall(r"TR_API [^(;]*\b(tr_[a-z0-9_]+)\(", header.read_text()))
    in_table = set(re.findall(r"(?:STATUS|VALUE)\(TR_\w+, \w+, (\w+),", (HERE / "guard_test.c").read_text()))
    assert len(declared) > 100
    assert declared - in_table == UNGUARDED
