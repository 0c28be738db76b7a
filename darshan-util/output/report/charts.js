// Draws bar charts, column charts and heat maps. A color is the name of a CSS variable, so it follows the theme.
"use strict";

const toCssColor = (name) => `var(--${name})`;

const createLegend = (entries) =>
  createHtml(".legend", entries.map(([color, label]) =>
    createHtml("span", createHtml("i", { style: { "--color": toCssColor(color) } }), label)));

// `segments` are [color, value, tooltip]. A sum of `fullScale` fills the bar's width.
function createStackedBar(segments, fullScale, extraClass = "") {
  const spans = segments.filter((segment) => segment[1] > 0).map(([color, value, tooltip]) => {
    const span = createHtml("span", { style: { "--color": toCssColor(color), width: `${(100 * value) / fullScale}%` } });
    return tooltip ? attachTooltip(span, tooltip) : span;
  });
  return createHtml(`.stacked-bar${extraClass}`, spans);
}

// `rows` are {label, segments, text}. All bars use the same scale, which is at least `minScale`.
function createBarChart(rows, minScale = 0) {
  const fullScale = Math.max(minScale, findMaximum(rows.map((row) => sumValues(row.segments.map((segment) => segment[1])))));
  return createHtml(".bar-chart", rows.map((row) =>
    [createHtml("span", row.label), createStackedBar(row.segments, fullScale), createHtml("span", row.text)]));
}

// Returns about `count` tick values from 0 to `maximum`. The step is a power of two if `isBinary`, else 1, 2 or 5 times
// a power of ten.
function computeTicks(maximum, count, isBinary) {
  const exactStep = maximum / count, decade = 10 ** Math.floor(Math.log10(exactStep));
  const step = isBinary
    ? 2 ** Math.ceil(Math.log2(exactStep))
    : decade * [1, 2, 5, 10].find((factor) => decade * factor >= exactStep * 0.8);
  return maximum > 0 ? Array.from({ length: Math.floor(maximum / step + 1e-9) + 1 }, (_, i) => i * step) : [0];
}

const trimTrailingZeros = (text) => text.replace(/\.0+\b|(\.\d*[1-9])0+\b/, "$1");
const createLabel = (x, y, anchor, text) => createSvg("text", { x, y, "text-anchor": anchor }, text);
const createRect = (x, y, width, height, color) =>
  createSvg("rect", { x, y, width, height, fill: toCssColor(color), "shape-rendering": "crispEdges" });

// Returns the ticks of a time axis from 0 to `seconds`, as [fraction of the axis, label].
function computeTimeTicks(seconds) {
  const [unit, unitName] = seconds > 14400 ? [3600, "h"] : seconds < 1 ? [1e-3, "ms"] : [1, "s"];
  return computeTicks(seconds / unit, 10).map((tick) => [(tick * unit) / seconds, `${+tick.toPrecision(6)} ${unitName}`]);
}

// `series` are {color, values}, stacked unless `isGrouped`. `xTicks` are [fraction of the axis, label].
function createColumnChart({ series, xTicks, formatValue, getTooltip, width = 1076, height = 190, isGrouped = false }) {
  const left = 78, top = 10, plotWidth = width - left - 22, plotHeight = height - top - 24;
  const slotWidth = plotWidth / series[0].values.length;
  const indices = [...series[0].values.keys()];
  const maximum = findMaximum(indices.map((i) => (isGrouped ? findMaximum : sumValues)(series.map(({ values }) => values[i]))));
  const valueToY = (value) => top + plotHeight * (1 - value / (maximum || 1));
  const gridLines = computeTicks(maximum, 4, formatValue === formatBytes || formatValue === formatBandwidth)
    .filter((tick) => formatValue !== formatCount || Number.isInteger(tick))
    .map((tick) => [
      createSvg("line", { x1: left, x2: left + plotWidth, y1: valueToY(tick), y2: valueToY(tick) }),
      createLabel(left - 8, valueToY(tick) + 4, "end", tick ? trimTrailingZeros(formatValue(tick)) : "0"),
    ]);
  const padding = slotWidth > 24 ? Math.min(slotWidth * 0.16, 8) : slotWidth > 4 ? 1 : 0;
  const barWidth = (slotWidth - padding) / (isGrouped ? series.length : 1);
  const columns = indices.map((i) => {
    let barTop = valueToY(0);
    const bars = series.map(({ color, values }, seriesIndex) => {
      const barHeight = values[i] > 0 ? Math.max(1, valueToY(0) - valueToY(values[i])) : 0;
      const x = left + i * slotWidth + padding / 2 + (isGrouped ? seriesIndex * barWidth : 0);
      barTop = (isGrouped ? valueToY(0) : barTop) - barHeight;
      return barHeight && createRect(x, barTop, barWidth, barHeight, color);
    });
    const hoverArea = createSvg("rect", { class: "hover", x: left + i * slotWidth, y: top, width: slotWidth, height: plotHeight });
    return [bars, attachTooltip(hoverArea, () => getTooltip(i))];
  });
  const xLabels = xTicks.map(([fraction, text]) => createLabel(left + fraction * plotWidth, height - 6, "middle", text));
  return createSvg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" }, gridLines, columns, xLabels);
}

// RGB stops from low to high values. The high end has the most contrast with the theme's background.
const HEATMAP_PALETTE = [[250, 214, 110], [245, 147, 62], [219, 72, 72], [160, 44, 132], [98, 52, 190]];
if (matchMedia("(prefers-color-scheme: dark)").matches) HEATMAP_PALETTE.reverse();

function interpolatePalette(fraction) {
  const position = fraction * (HEATMAP_PALETTE.length - 1), stop = Math.min(Math.floor(position), HEATMAP_PALETTE.length - 2);
  return HEATMAP_PALETTE[stop].map((value, i) => Math.round(value + (HEATMAP_PALETTE[stop + 1][i] - value) * (position - stop)));
}

// Creates an image with one pixel for each element of the matrix `fractions`, row 0 at the top. Null is transparent.
function createHeatmapImage(fractions, attributes) {
  const canvas = createHtml("canvas", { width: fractions[0].length, height: fractions.length });
  const image = new ImageData(canvas.width, canvas.height);
  fractions.flat().forEach((fraction, i) => fraction === null || image.data.set([...interpolatePalette(fraction), 255], i * 4));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return createSvg("image", { href: canvas.toDataURL(), preserveAspectRatio: "none", ...attributes });
}

// Plots bytes by rank and time, with bars of the row sums on the right and of the column sums above.
function createHeatmapChart(heatmap, directions, job) {
  const getCellBytes = (direction, row, column) => heatmap[direction][row][column] ?? 0;
  const cells = heatmap.read.map((_, row) =>
    Array.from({ length: heatmap.columns }, (_, column) => sumValues(directions.map((direction) => getCellBytes(direction, row, column)))));
  const nonzeroCells = cells.flat().filter((bytes) => bytes > 0);
  if (!nonzeroCells.length) return createNote("No data was transferred.");
  const maxBytes = findMaximum(nonzeroCells), minBytes = nonzeroCells.reduce((a, b) => Math.min(a, b), maxBytes / 16);
  const toLogScale = (bytes) => Math.log(bytes / minBytes) / Math.log(maxBytes / minBytes);

  const x = 78, y = 44, width = 906, height = Math.max(48, Math.min(384, cells.length * 24));
  const rowHeight = height / cells.length, columnWidth = width / heatmap.columns;
  const rowSums = cells.map(sumValues), columnSums = cells[0].map((_, column) => sumValues(cells.map((row) => row[column])));
  const formatRow = (row) =>
    formatRankRange(job, row * heatmap.ranks_per_row, Math.min(job.ranks, (row + 1) * heatmap.ranks_per_row) - 1);
  const formatColumn = (column) => formatInterval(column * heatmap.column_seconds, (column + 1) * heatmap.column_seconds);
  const columnBars = columnSums.map((bytes, column) => {
    const length = bytes && Math.max(1, (36 * bytes) / findMaximum(columnSums));
    const bar = createRect(x + column * columnWidth, y - 4 - length, columnWidth - 1, length, "neutral");
    return attachTooltip(bar, `${formatColumn(column)}\n${formatBytes(bytes)}`);
  });
  const rowBars = rowSums.map((bytes, row) => {
    const length = bytes && Math.max(1, (80 * bytes) / findMaximum(rowSums));
    const bar = createRect(x + width + 4, y + row * rowHeight, length, rowHeight * (rowHeight > 6 ? 0.86 : 1), "neutral");
    return attachTooltip(bar, `${formatRow(row)}\n${formatBytes(bytes)}`);
  });
  const image = createHeatmapImage(cells.map((row) => row.map((bytes) => (bytes ? toLogScale(bytes) : null))), { class: "cells", x, y, width, height });
  attachTooltip(image, (event) => {
    const bounds = image.getBoundingClientRect();
    const pixelToIndex = (offset, size, count) => Math.max(0, Math.min(count - 1, Math.floor((offset / size) * count)));
    const row = pixelToIndex(event.clientY - bounds.top, bounds.height, cells.length);
    const column = pixelToIndex(event.clientX - bounds.left, bounds.width, heatmap.columns);
    return `${formatRow(row)}, ${formatColumn(column)}\n${formatReadWrite(getCellBytes("read", row, column), getCellBytes("write", row, column))}`;
  });
  const rankLabels = computeTicks(job.ranks - 1, Math.min(8, height / 24)).filter(Number.isInteger).map((rank) =>
    createLabel(x - 8, y + ((rank + 0.5) / heatmap.ranks_per_row) * rowHeight + 4, "end", formatRankTick(job, rank)));
  const timeLabels = computeTimeTicks(heatmap.columns * heatmap.column_seconds).map(([fraction, text]) =>
    createLabel(x + fraction * width, y + height + 18, "middle", text));
  const colorBarY = y + height + 34, gradient = Array.from({ length: 64 }, (_, i) => i / 63);
  const colorBar = [
    createLabel(x + 352, colorBarY + 10, "end", formatBytes(minBytes)),
    createHeatmapImage([gradient], { x: x + 360, y: colorBarY, width: 180, height: 11 }),
    createLabel(x + 548, colorBarY + 10, "start", `${formatBytes(maxBytes)} per cell (log scale)`),
  ];
  return createSvg("svg", { viewBox: `0 0 1076 ${colorBarY + 16}`, role: "img" },
    createRect(x, y, width, height, "inset"), image, columnBars, rowBars, rankLabels, timeLabels, colorBar);
}
