"""The lint of layers must be able to fail."""

import pytest

from lint_layers import find_faults


@pytest.mark.parametrize("sources, fault", [
    ({"base/a.c": '"proto/b.h"', "proto/b.h": None}, "base is not above proto"),
    ({"server/host/a.c": '"client/core/b.h"', "client/core/b.h": None}, "server/host is not above client/core"),
    ({"proto/a.c": "<troupe/b.h>", "server/include/troupe/b.h": None}, "proto is not above server/include"),
    ({"proto/x/a.h": '"proto/y/b.h"', "proto/y/b.h": '"proto/x/a.h"'}, "include each other"),
])
def test_a_wrong_include_is_named(tmp_path, sources, fault):
    for name, included in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#include {included}\n" if included else "")
    [found] = find_faults(tmp_path)
    assert fault in found
