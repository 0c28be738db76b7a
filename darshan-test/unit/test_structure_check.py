"""maint/check-structure reports each kind of violation, and accepts code that follows the rules."""

import shutil
import sys
from pathlib import Path

import pytest
from harness import SOURCE, run_command

VALID_FILES = {
    "darshan-util/reader/a.h": "int read_a(void);\n",
    "darshan-util/reader/a.c": 'static const char *const names[] = {"a"};\n'
    "int read_a(void)\n{\n    return *names[0];\n}\n",
    "darshan-util/cli/main.h": '#include "darshan-util/reader/a.h"\n',
    "darshan-util/cli/main.c": "#include <stdlib.h>\nint status;\nint main(void)\n{\n    exit(status);\n}\n",
}


def check_tree(extra_files, status):
    Path("maint").mkdir()
    shutil.copy(SOURCE / "maint/include-order.txt", "maint")
    for name, text in {**VALID_FILES, **extra_files}.items():
        for directory in Path(name).parent, Path("build", name).parent:
            directory.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        if name.endswith(".c"):
            run_command("cc", "-fPIC", "-c", name, "-o", Path("build", name).with_suffix(".o"))
    return run_command(
        sys.executable, SOURCE / "maint/check-structure", "--source", ".", status=status
    ).stdout


def test_valid_tree_is_accepted():
    assert check_tree({}, status=0) == ""


@pytest.mark.parametrize(
    ("name", "text", "expected_message"),
    [
        (
            "darshan-util/reader/b.h",
            '#include "darshan-util/cli/main.h"\n',
            "includes darshan-util/cli/main.h",
        ),
        ("darshan-util/reader/b.h", '#include "../cli/main.h"\n', "includes ../cli/main.h"),
        ("darshan-util/reader/b.h", '#include "darshan-runtime/store/x.h"\n', "includes darshan-runtime/"),
        ("darshan-log/base/b.h", '#include "darshan-log/build/x.h"\n', "includes darshan-log/build/x.h"),
        ("darshan-util/unlisted/b.h", "", "its directory is not listed"),
        ("darshan-util/reader/b.h", "int read_a(void);\n", "declares read_a"),
        ("darshan-util/reader/b.c", "#include <stdlib.h>\nvoid f(void) { exit(1); }\n", "uses exit"),
        (
            "darshan-util/reader/b.c",
            "static int count;\nint f(void) { return count++; }\n",
            "count is writable",
        ),
    ],
)
def test_violation_is_reported(name, text, expected_message):
    (line,) = check_tree({name: text}, status=1).splitlines()
    assert line.startswith(f"{name}: {expected_message}")
