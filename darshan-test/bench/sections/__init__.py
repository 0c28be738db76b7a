"""Each module has a function generate_tables, which runs one section of the benchmark."""
