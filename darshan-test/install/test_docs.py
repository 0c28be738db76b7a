"""The manual's links and paths are valid, and its examples run unmodified."""

import re
import shutil
from pathlib import Path

import pytest
from harness import DARSHAN, PREFIX, SOURCE, run_command
from jobs import ParsedLog

README = SOURCE / "README.md"
PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_code_blocks(page_name, language):
    return re.findall(rf"```{language}\n(.*?)```", (SOURCE / "docs" / page_name).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_exist(page):
    text = page.read_text()
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert anchor in list_anchors(target), file
    paths = re.findall(r"`((?:darshan-(?:log|runtime|util|test)|maint)/[\w./-]*)`", text)
    assert [path for path in paths if not (SOURCE / path).exists()] == []


def test_readme_links_to_every_page():
    unlinked = [page for page in PAGES if f"({page.relative_to(SOURCE)})" not in README.read_text()]
    assert unlinked == [README]


def test_library_example_builds_and_reads_a_log():
    Path("written.c").write_text(list_code_blocks("library.md", "c")[0])
    Path("darshan").symlink_to(PREFIX)
    run_command("sh", "-ec", list_code_blocks("library.md", "sh")[0], env={"HOME": Path.cwd()})
    run_command(DARSHAN, "run", "-o", "job.darshan", "--", "dd", "if=/dev/zero", "of=out", "count=3")
    assert re.search(r"^1536 bytes in [\d.]+ s to /.*/out$", run_command("./written").stdout, re.MULTILINE)


def test_tutorial_finds_and_fixes_the_small_writes():
    def run_block(commands):
        commands = commands.replace("mpicc", "mpicc.openmpi").replace("mpirun", "mpiexec.openmpi")
        script = f'PATH="{PREFIX}/bin:$PATH"\n{commands}'
        return run_command("sh", "-ec", script).stdout

    source = Path(shutil.copyfile(SOURCE / "docs/examples/checkpoint.c", "checkpoint.c"))
    profile, report, parse, compare = list_code_blocks("tutorial.md", "sh")
    run_block(profile)
    assert "Many small I/O requests" in run_block(report)
    assert run_block(parse).split()[1::2] == ["200000", "8", "200000"]
    original_output = Path("steps.1").read_bytes()

    diff_lines = list_code_blocks("tutorial.md", "diff")[0].splitlines(keepends=True)
    old_text, new_text = ("".join(line[1:] for line in diff_lines if line[0] != sign) for sign in "+-")
    source.write_text(source.read_text().replace(old_text, new_text))
    assert "eliminated  Many small I/O requests" in run_block(compare)
    assert ParsedLog("fast.darshan").sum_counter("steps.1", "POSIX_WRITES") == 1
    assert Path("steps.1").read_bytes() == original_output
