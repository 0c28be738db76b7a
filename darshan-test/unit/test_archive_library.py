"""Runs archive-library.c, which links the archive and the table writer without darshan-util/cli."""

from archives import write_job_log
from harness import BUILD, run_command
from product import compile_with_product, expand_make_expression

EXPECTED_TABLES = """\
id,count,list,text
0x00000000000000ff,,"[1,-2]",
{"id":"0x00000000000000ff","list":[1,-2]}
[
{"id":"0x00000000000000ff","list":[1,-2]}
]
id                  count  list    text
0x00000000000000ff         [1,-2]  \n"""


def test_indexer_migrations_and_table_formats_as_libraries():
    write_job_log("a.darshan")
    write_job_log("b.darshan")
    sqlite_flags = expand_make_expression("$(SQLITE_CFLAGS) $(SQLITE_LIBS)")
    program = compile_with_product(
        "unit/archive-library.c", BUILD / ".libs/libdarshan-archive.a", *sqlite_flags
    )
    assert run_command(program).stdout == EXPECTED_TABLES
