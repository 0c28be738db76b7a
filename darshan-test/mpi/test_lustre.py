"""The LUSTRE module, with layouts that programs/fake-lustre.c serves in place of a real file system."""

from pathlib import Path

import pytest
from harness import MIB, PRELOAD_LIBRARY, compile_program
from jobs import SYSTEM_PYTHON, make_launcher_command, profile_command
from lustre_layouts import SAMPLE_LAYOUTS, pack_plain_layout

COMPONENT_FIELDS = [
    *("STRIPE_SIZE", "STRIPE_COUNT", "STRIPE_PATTERN", "FLAGS"),
    *("EXT_START", "EXT_END", "MIRROR_ID", "POOL_NAME"),
]


def profile_on_fake_lustre(*command, prefix=(), file_system="lustre", **options):
    """Profiles `command` with a mount table in which the current directory has the type `file_system`."""
    mock = compile_program("programs/fake-lustre.c", "-shared", "-fPIC")
    Path("mounts").write_text(f"/dev/a / ext4 rw 0 0\nservers:/fs {Path.cwd()} {file_system} rw 0 0\n")
    return profile_command(*prefix, "env", f"LD_PRELOAD={PRELOAD_LIBRARY} {mock}", *command, **options)


def profile_sample_layouts():
    for name, attribute in SAMPLE_LAYOUTS.items():
        Path(f"{name}.lov").write_bytes(attribute)
    return profile_on_fake_lustre("touch", *SAMPLE_LAYOUTS)


def get_layout(log, name):
    (record,) = (record for key, record in log.records.items() if key[:2] == ("LUSTRE", name))
    return {counter.removeprefix("LUSTRE_"): value for counter, value in record.items()}


def get_components(log, name):
    """Returns a tuple for each component: the values of COMPONENT_FIELDS, and then the list of its OSTs."""
    layout = get_layout(log, name)
    return [
        (
            *(layout[f"COMP{number}_{field}"] for field in COMPONENT_FIELDS),
            [ost for counter, ost in layout.items() if f"COMP{number}_OST" in counter],
        )
        for number in range(1, layout["NUM_COMPONENTS"] + 1)
    ]


def test_valid_layouts_are_decoded_and_malformed_ones_are_ignored():
    log = profile_sample_layouts()
    assert log.get_names("LUSTRE") == set(SAMPLE_LAYOUTS) - {"truncated", "empty"}
    assert get_components(log, "plain") == [(4 * MIB, 3, "raid0", 0, 0, -1, 0, "N/A", [5, 2, 9])]
    assert get_components(log, "overstriped") == [
        (MIB, 2000, "raid0,overstriped", 0, 0, -1, 0, "flash", list(range(2000)))
    ]
    assert get_components(log, "released") == [(MIB, 0, "raid0", 0, 0, -1, 0, "N/A", [])]
    assert get_layout(log, "foreign")["COMP1_STRIPE_PATTERN"] == "foreign"
    assert get_components(log, "progressive") == [
        (MIB, 0, "mdt", "init", 0, MIB, 1, "N/A", []),
        (MIB, 2, "raid0", "init", MIB, 64 * MIB, 1, "fifteen-letters", [3, 4]),
        (MIB, 1, "raid0", "stale,init", 0, -1, 2, "N/A", [7]),
    ]


@pytest.mark.requires("python:darshan")
def test_pydarshan_reads_lustre_records():
    import darshan

    report = darshan.DarshanReport(str(profile_sample_layouts().path), read_all=False)
    report.mod_read_all_lustre_records()
    assert len(report.records["LUSTRE"]) == 5


def test_layout_at_last_close_replaces_earlier_layout():
    Path("a.lov").write_bytes(pack_plain_layout([1]))
    Path("next").write_bytes(pack_plain_layout(range(50)))
    script = "import os; open('a', 'w').close(); os.rename('next', 'a.lov'); open('a').close()"
    assert get_layout(profile_on_fake_lustre(SYSTEM_PYTHON, "-c", script), "a")["NUM_STRIPES"] == 50


def test_layout_is_recorded_for_stdio_stream():
    Path("b.lov").write_bytes(pack_plain_layout([6]))
    assert get_layout(profile_on_fake_lustre("tee", "b"), "b")["COMP1_OST_ID_0"] == 6


def test_shared_file_has_one_lustre_record():
    for level in range(4):
        Path(f"l{level}.lov").write_bytes(pack_plain_layout([level]))
    program = compile_program("programs/mpiio-levels.c", compiler="mpicc.openmpi")
    log = profile_on_fake_lustre(program, "blocking", prefix=make_launcher_command("openmpi", 2))
    assert log.get_ranks("LUSTRE", "l3") == [-1]
    assert get_layout(log, "l3")["COMP1_OST_ID_0"] == 3


def test_eviction_keeps_layout_of_largest_file():
    for index in range(3000):
        Path(f"f{index}.lov").write_bytes(pack_plain_layout([index]))
    script = "for n in range(3000):\n with open(f'f{n}', 'wb') as f: f.write(bytes(1 if n else 1 << 25))"
    log = profile_on_fake_lustre(SYSTEM_PYTHON, "-c", script, env={"DARSHAN_MODMEM": 1})
    names = log.get_names("LUSTRE")
    assert "f0" in names
    assert len(names) < 2000
    for name in names:
        assert get_layout(log, name)["COMP1_OST_ID_0"] == int(name[1:])


def test_attribute_is_not_requested_without_lustre_mount():
    assert profile_on_fake_lustre("touch", *"abc", file_system="xfs").stderr == ""


def test_attribute_is_requested_once_in_directory_that_does_not_support_it():
    assert profile_on_fake_lustre("touch", *"abc").stderr == "fgetxattr\n"
