"""Formats measurements and their ratios as Markdown tables. A lower measurement is always better."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from timing import Measurement

# A column of the installation under test, and the column of the peer that it is compared with.
ColumnPair = tuple[str, str]
SUMMARY_RATIO_COUNT = 20


def format_number(value: float, significant_digits: int = 3) -> str:
    decimals = significant_digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


@dataclass
class Row:
    label: str
    measurements: Mapping[str, Measurement]
    # A median below this value is indistinguishable from noise, and is raised to this value in a ratio.
    resolution: float = 1e-9

    def get_valid_measurement(self, column: str) -> Measurement | None:
        measurement = self.measurements.get(column)
        return measurement if measurement and not measurement.failure_reason else None

    def compute_ratio(self, pair: ColumnPair) -> float | None:
        product, peer = map(self.get_valid_measurement, pair)
        if not product or not peer or max(product.median, peer.median) < self.resolution:
            return None
        return max(peer.median, self.resolution) / max(product.median, self.resolution)

    def format_measurement(self, column: str) -> str:
        measurement = self.measurements.get(column)
        if not measurement or not measurement.values:
            return "failed" if measurement else ""
        text = format_number(measurement.median)
        return f"{text} ({measurement.failure_reason})" if measurement.failure_reason else text

    def format_ratio(self, pair: ColumnPair) -> str:
        ratio = self.compute_ratio(pair)
        if ratio is None:
            return ""
        is_lower_bound = self.measurements[pair[0]].median < self.resolution and ratio > 1
        return "over " * is_lower_bound + format_number(ratio, 2)


@dataclass
class Table:
    title: str
    method: str
    pairs: Sequence[ColumnPair] = ()
    # "time" or "space". The summary lists the lowest ratios of each separately.
    resource: str = "time"
    rows: list[Row] = field(default_factory=list)
    size: str = ""

    def format_markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row.measurements))
        pairs = [pair for pair in self.pairs if set(pair) <= set(columns)]
        header = ["", *columns, *(f"{peer} / {product}" for product, peer in pairs), "Runs"]
        lines = [header, ["---", *["--:"] * (len(header) - 1)]]
        for row in self.rows:
            run_count = max(len(measurement.values) for measurement in row.measurements.values())
            cells = [*map(row.format_measurement, columns), *map(row.format_ratio, pairs)]
            lines.append([row.label, *cells, str(run_count)])
        body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        failures = {
            f"\n{column} failed: {measurement.failure_reason}\n"
            for row in self.rows
            for column, measurement in row.measurements.items()
            if not measurement.values
        }
        method = textwrap.fill(" ".join(self.method.split()), 120, break_on_hyphens=False)
        return f"### {self.title} ({self.size})\n\n{method}\n\n{body}{''.join(sorted(failures))}"

    def format_row_name(self, row: Row) -> str:
        return f"{self.title} ({self.size}): {row.label}"

    def list_errors(self) -> Iterator[str]:
        """Yields one line for each failed or incomplete measurement of darshan-next or the unprofiled job."""
        for row in self.rows:
            for column, measurement in row.measurements.items():
                if measurement.failure_reason and column.startswith(("darshan-next", "Bare")):
                    yield f"{self.format_row_name(row)}: {column}: {measurement.failure_reason}"

    def list_ratios(self) -> Iterator[tuple[float, str]]:
        """Yields each ratio with its line for the summary."""
        for row in self.rows:
            for product, peer in self.pairs:
                if (ratio := row.compute_ratio((product, peer))) is not None:
                    suffix = ", within the noise" * row.measurements[product].overlaps(row.measurements[peer])
                    text = f"{peer} / {product} is {row.format_ratio((product, peer))}{suffix}"
                    yield ratio, f"{self.format_row_name(row)}: {text}"

    def to_json(self) -> dict[str, object]:
        rows = [
            {
                "label": row.label,
                "measurements": {column: asdict(value) for column, value in row.measurements.items()},
                "ratios": [
                    {"product": pair[0], "peer": pair[1], "ratio": ratio}
                    for pair in self.pairs
                    if (ratio := row.compute_ratio(pair)) is not None
                ],
            }
            for row in self.rows
        ]
        return {"title": self.title, "size": self.size, "rows": rows}


def list_lowest_ratios(tables: Sequence[Table], resource: str) -> list[str]:
    """Returns the lines of the SUMMARY_RATIO_COUNT lowest ratios, and of all other ratios below 1."""
    ratios = sorted(ratio for table in tables if table.resource == resource for ratio in table.list_ratios())
    return [text for index, (ratio, text) in enumerate(ratios) if ratio < 1 or index < SUMMARY_RATIO_COUNT]


def format_summary(tables: Sequence[Table], errors: Sequence[str]) -> str:
    sections = {f"Lowest ratios of {name}": list_lowest_ratios(tables, name) for name in ("space", "time")}
    sections["Errors"] = list(errors)
    return "\n".join(
        f"### {title}\n\n" + "".join(f"- {line}\n" for line in lines)
        for title, lines in sections.items()
        if lines
    )
