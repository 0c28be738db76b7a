"""The runtime's conversion to local time agrees with glibc's."""

import random
from pathlib import Path

import pytest
from harness import run_command
from product import compile_with_product

pytestmark = pytest.mark.requires("tzdata")
ZONE_DIRECTORY = Path("/usr/share/zoneinfo")


def count_matching_times(zones, **environment):
    program = compile_with_product("unit/local-time.c")
    return int(run_command(program, input="".join(f"{zone}\n" for zone in zones), env=environment).stdout)


def make_zone_rule(generator):
    """Returns a random POSIX TZ string."""

    def make_duration(max_hours):
        parts = [generator.randrange(max_hours), generator.randrange(60), generator.randrange(60)]
        return generator.choice(["", "-"]) + ":".join(map(str, parts[: generator.randint(1, 3)]))

    def make_transition():
        month_rule = f"M{generator.randint(1, 12)}.{generator.randint(1, 5)}.{generator.randrange(7)}"
        date = generator.choice([month_rule, f"J{generator.randint(1, 365)}", generator.randrange(366)])
        return f",{date}" + generator.choice(["", f"/{make_duration(168)}"])

    standard = generator.choice(["ABC", "abcde", "<+03>", "<-0330>"]) + make_duration(24)
    summer = generator.choice(["DEF", "<+04>"]) + generator.choice(["", make_duration(24)])
    return standard + generator.choice(["", *[summer + make_transition() + make_transition()] * 4])


def test_every_installed_zone_matches_glibc(report_counts):
    paths = sorted(path for path in ZONE_DIRECTORY.rglob("*") if path.is_file())
    zones = [path.relative_to(ZONE_DIRECTORY) for path in paths if path.read_bytes().startswith(b"TZif")]
    comparison_count = count_matching_times(zones)
    assert comparison_count > 20 * len(zones) > 6000
    report_counts("Local time against glibc", zones=len(zones), comparisons=comparison_count)


def test_random_zone_rules_match_glibc(report_counts):
    generator = random.Random(1)
    rules = [make_zone_rule(generator) for _ in range(2000)]
    comparison_count = count_matching_times(rules)
    assert comparison_count > 22 * len(rules)
    report_counts("Local time against glibc", rules=len(rules), comparisons=comparison_count)


def test_zone_paths_and_invalid_zones_match_glibc():
    Path("zones").mkdir()
    Path("zones/Site").write_bytes((ZONE_DIRECTORY / "Australia/Lord_Howe").read_bytes())
    zones = ["", ":", "Site", ":Site", f":{ZONE_DIRECTORY}/Asia/Kathmandu", "/dev/null", "/", "A1", "UTC+5"]
    # Without a file "posixrules" in TZDIR, glibc applies the rule of the United States to "ABC3DEF".
    assert count_matching_times([*zones, "Europe/Paris", "ABC3DEF"], TZDIR=Path("zones").resolve()) > 200
