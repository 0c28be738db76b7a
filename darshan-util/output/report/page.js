// Renders the sections of the page from the JSON document that `darshan report --json` also prints.
"use strict";

const report = JSON.parse(document.getElementById("report").textContent);
const { job, io } = report;
const rankNoun = getRankNoun(job);

// [JSON key and color, label]
const OPERATION_TYPES = [["read", "read"], ["write", "write"], ["meta", "metadata"]];
const DIRECTIONS = [["read", "read"], ["write", "written"]];
const SIZE_BIN_LIMITS = ["100", "1K", "10K", "100K", "1M", "4M", "10M", "100M", "1G"];
const MPIIO_LEVELS = ["independent, contiguous", "collective, contiguous", "independent, non-contiguous", "collective, non-contiguous"];
const FILE_KIND_LABELS = { folded: "aggregated", object: "DAOS object", stream: "standard stream" };

const BYTE_COLUMNS = [
  defineColumn("Read", "bytes_read", formatZeroAsDash(formatBytes)),
  defineColumn("Written", "bytes_written", formatZeroAsDash(formatBytes)),
];
const TRANSFER_COLUMNS = [
  defineColumn("Reads", "reads", formatZeroAsDash(formatCount)),
  defineColumn("Writes", "writes", formatZeroAsDash(formatCount)),
];
const IO_TIME_COLUMN = defineColumn("I/O time", "seconds", formatZeroAsDash(formatSeconds));

const sumBytes = (row) => row.bytes_read + row.bytes_written;
const sumRankSeconds = (row) => sumValues(Object.values(row.rank_seconds));
const formatRankCount = (count) => formatCountWithNoun(count, rankNoun.singular, rankNoun.plural);
const createOmissionNote = (listKey) =>
  report.omitted[listKey] > 0 &&
  createNote(`These are the ${formatCount(report[listKey].length)} ${formatKey(listKey)} with the most I/O time. ` +
    `The other ${formatCount(report.omitted[listKey])} are included in all totals.`);

// Creates one tab for each layer. The layer that transferred the most bytes is selected initially.
function createLayerTabs(layerNames, panels) {
  const bytes = layerNames.map((name) => sumBytes(report.layers.find((layer) => layer.name === name) ?? {}) || 0);
  const showPanel = (selectedIndex) => panels.forEach((panel, i) => (panel.hidden = i !== selectedIndex));
  return [layerNames.length > 1 && createHtml(".tabs", createButtonGroup(layerNames, showPanel, bytes.lastIndexOf(findMaximum(bytes)))), panels];
}

function renderOverview() {
  const rankSeconds = sumRankSeconds(io) || 1;
  const segments = OPERATION_TYPES.map(([key, label]) =>
    [key, (io.seconds * io.rank_seconds[key]) / rankSeconds, `${label}: ${formatPercent(io.rank_seconds[key] / rankSeconds)} of I/O`]);
  const nonIoLabel = `not I/O: ${formatSeconds(job.run_seconds - io.seconds)}`;
  const createTile = (name, value, caption) =>
    createHtml(".card", createHtml(".overline", name), createHtml(".metric", value), createHtml(".muted", caption));
  const lowerBoundSuffix = io.folded ? "+" : "";
  const formatFileCount = (key) =>
    formatCountWithNoun(sumValues(report.file_systems.map((fileSystem) => fileSystem[key])), "file").replace(" ", `${lowerBoundSuffix} `);
  return [
    createCard(null,
      createHtml("p.summary", createHtml("strong", `I/O took ${formatPercent(io.share)} of the run time`),
        `: ${formatSeconds(io.seconds)} of ${formatSeconds(job.run_seconds)}.`),
      createStackedBar([...segments, ["inset", job.run_seconds - io.seconds, nonIoLabel]], job.run_seconds, ".tall"),
      createLegend([...segments.map(([color, , label]) => [color, label]), ["border", nonIoLabel]]),
      sumBytes(io.streams) > 0 && createNote(`Excluded from the totals: ${formatBytes(sumBytes(io.streams))} and ${formatSeconds(io.streams.seconds)} ` +
        "on stdin, stdout and stderr, which are assumed to be pipes or terminals.")),
    report.gaps.map((warning) => createWarning(warning.text)),
    createHtml(".tiles",
      createTile("Read", formatBytes(io.bytes_read), `from ${formatFileCount("files_read")}`),
      createTile("Written", formatBytes(io.bytes_written), `to ${formatFileCount("files_written")}`),
      createTile("Bandwidth", formatBandwidth(io.bytes_per_second), "during I/O"),
      createTile("Files", formatCount(io.files) + lowerBoundSuffix, `on ${formatCountWithNoun(report.file_systems.length, "file system")}`),
      createTile(capitalizeText(rankNoun.plural), formatCount(job.ranks), job.ranks > 1 && `mean I/O time ${formatSeconds(sumRankSeconds(io) / job.ranks)}`)),
  ];
}

function renderChange({ before, after, better }) {
  if (before === after) return "unchanged";
  const ratio = after / before, increased = after > before;
  const text = !before ? "new" : !after ? "eliminated"
    : ratio >= 2 ? `${formatThreeDigits(ratio)} times more`
    : ratio <= 0.5 ? `${formatThreeDigits(1 / ratio)} times less`
    : `${formatPercent(Math.abs(ratio - 1))} ${increased ? "more" : "less"}`;
  const isSignificant = better && Math.abs(ratio - 1) >= 0.05;
  return createHtml(isSignificant ? (increased === (better === "more") ? "span.improvement" : "span.regression") : "span", text);
}

function renderComparison() {
  const { against } = report;
  if (!against) return null;
  const formatters = { seconds: formatSeconds, bytes: formatBytes, count: formatCount, share: formatPercent, rate: formatBandwidth };
  const createChangeTable = (title, rows, renderName) => rows.length > 0 && createHtml(".card.long", createTable([
    defineTextColumn(title, "name", renderName),
    defineColumn("Baseline", "before", (value, row) => formatters[row.unit](value)),
    defineColumn("This run", "after", (value, row) => formatters[row.unit](value)),
    defineColumn("Change", (row) => row.after / (row.before || 1e-9), (_, row) => renderChange(row)),
  ], rows, { pageSize: 20 }));
  return [
    createHtml("p.subtitle", "Baseline: ", createPath(against.log)),
    against.gaps.map((warning) => createWarning(`Baseline: ${warning.text}`)),
    createChangeTable("Metric", against.measures),
    createChangeTable("Finding", against.findings, (_, row) => row.title),
    createChangeTable("I/O time of file", against.files, createPath),
  ];
}

// Set by renderFiles. The file links of the findings expand rows in it.
let fileTable;

function formatFindingRanks({ ranks, rank_count: rankCount }) {
  if (rankCount === job.ranks || !ranks.length) return formatRankCount(rankCount);
  const others = rankCount > ranks.length ? ` and ${formatCount(rankCount - ranks.length)} more` : "";
  return `${capitalizeText(ranks.length > 1 ? rankNoun.plural : rankNoun.singular)} ${ranks.join(", ")}${others}`;
}

function renderFindings() {
  if (!report.findings.length) return createCard(null, io.why_negligible ?? "No known I/O anti-pattern costs this job significant time.");
  const listedFiles = new Set(report.files.map((file) => file.name));
  const createFileLink = (name) => listedFiles.has(name)
    ? createHtml("a.path", { href: "#files", onclick: () => fileTable.expandRow(name) }, escapeControlCharacters(name))
    : createPath(name);
  return [
    createHtml("p.subtitle", "Ranked by the estimated run time lost. The estimates can overlap, so they cannot be summed."),
    report.findings.map((finding) =>
      createHtml("article.card.finding",
        createHtml("",
          createHtml(".metric", formatSeconds(finding.seconds)),
          createHtml(".muted", `${formatPercent(finding.share)} of the run`),
          createStackedBar([["negative", finding.share]], 1, ".thin")),
        createHtml("",
          createHtml("h3", finding.title),
          createHtml("p", finding.evidence),
          createHtml("ul",
            finding.files.map((name) => createHtml("li", createFileLink(name))),
            finding.file_count > finding.files.length &&
              createHtml("li.muted", `and ${formatCountWithNoun(finding.file_count - finding.files.length, "other path")}`),
            job.ranks > 1 && createHtml("li.muted", formatFindingRanks(finding))),
          createHtml("p.advice", createHtml("strong", "What to change. "), finding.advice)))),
  ];
}

function renderHeatmap(heatmap) {
  const container = createHtml("");
  const directionSets = [["read", "write"], ["read"], ["write"]];
  const directionSelector = createButtonGroup(["Both", "Read", "Written"], (i) =>
    container.replaceChildren(createHeatmapChart(heatmap, directionSets[i], job)));
  return createHtml(".card.heatmap.panel",
    createHtml(".controls", createHtml("h3", `${heatmap.layer} heat map: bytes by ${rankNoun.singular} and time`), directionSelector),
    container,
    heatmap.ranks_per_row > 1 && createNote(`Each row is the sum of ${formatRankCount(heatmap.ranks_per_row)}.`),
    heatmap.from_trace && createNote("Computed from the trace."));
}

const renderHeatmaps = () =>
  report.heatmaps.length > 0 && createLayerTabs(report.heatmaps.map((heatmap) => heatmap.layer), report.heatmaps.map(renderHeatmap));

function renderTimeline() {
  const { timeline } = report;
  if (!timeline) return renderHeatmaps();
  const step = timeline.column_seconds;
  const chart = createColumnChart({
    series: DIRECTIONS.map(([key]) => ({ color: key, values: timeline[key].map((bytes) => bytes / step) })),
    xTicks: computeTimeTicks(step * timeline.read.length),
    formatValue: formatBandwidth,
    getTooltip: (i) => `${formatInterval(i * step, (i + 1) * step)}\n${formatReadWrite(timeline.read[i], timeline.write[i])}`,
  });
  const estimateNote = timeline.estimated && createNote("Estimated: each file's bytes are distributed evenly between its first and last transfer.");
  return [createCard("Aggregate bandwidth", chart, createLegend(DIRECTIONS), estimateNote), renderHeatmaps()];
}

function renderTimeByRank() {
  const groups = report.ranks;
  if (job.ranks < 2 || !io.seconds) return null;
  const isAggregated = groups.length < job.ranks;
  const chart = createColumnChart({
    series: [
      { color: "neutral", values: groups.map((group) => group.mean_seconds) },
      { color: "negative", values: groups.map((group) => group.max_seconds - group.mean_seconds) },
    ],
    xTicks: computeTicks(job.ranks - 1, 10).filter(Number.isInteger).map((rank) => [(rank + 0.5) / job.ranks, formatRankTick(job, rank)]),
    formatValue: formatSeconds,
    height: 160,
    getTooltip: (i) => {
      const { first, last, mean_seconds: mean, max_seconds: maximum } = groups[i];
      return `${formatRankRange(job, first, last)}\n${isAggregated ? `mean ${formatSeconds(mean)}, max ` : ""}${formatSeconds(maximum)}`;
    },
  });
  return createCard(`I/O time by ${rankNoun.singular}`, chart,
    isAggregated && createLegend([["neutral", `mean of a group of ${rankNoun.plural}`], ["negative", "maximum of the group"]]),
    createNote(`For a file shared by all ${rankNoun.plural}, the log has only the time of the slowest. The others are shown at their mean.`));
}

function renderLayerTimes() {
  if (!report.layers.length) return null;
  const divideByRanks = (seconds) => seconds / job.ranks;
  const formatMean = (seconds) => formatSeconds(divideByRanks(seconds));
  const inclusiveRows = report.layers.map((layer) => ({
    label: layer.name,
    segments: OPERATION_TYPES.map(([key, label]) =>
      [key, divideByRanks(layer.rank_seconds[key]), `${layer.name} ${label}: ${formatMean(layer.rank_seconds[key])}`]),
    text: formatMean(sumRankSeconds(layer)),
  }));
  const exclusiveRows = report.layers.map(({ name, own_rank_seconds: seconds }) =>
    ({ label: name, segments: [["neutral", divideByRanks(seconds), `${name} exclusive: ${formatMean(seconds)}`]], text: formatMean(seconds) }));
  const maxInclusiveSeconds = divideByRanks(findMaximum(report.layers.map(sumRankSeconds)));
  return [
    createHtml(".two-columns",
      createCard(`Inclusive time, mean per ${rankNoun.singular}`, createBarChart(inclusiveRows), createLegend(OPERATION_TYPES)),
      createCard(`Exclusive time, mean per ${rankNoun.singular}`, createBarChart(exclusiveRows, maxInclusiveSeconds),
        createNote("Exclusive time omits the lower layers, so no call is counted twice."))),
    createCard(null, createTable([
      defineTextColumn("Layer", "name", (name, layer) => (layer.partial ? `${name} (partial)` : name)),
      defineColumn("Files", "files", formatCount),
      ...BYTE_COLUMNS,
      ...TRANSFER_COLUMNS,
      IO_TIME_COLUMN,
      defineColumn("Bandwidth", "bytes_per_second", formatZeroAsDash(formatBandwidth)),
    ], report.layers)),
    report.mpiio_levels.length > 0 && createCard("MPI-IO transfers by access level", createTable([
      defineTextColumn("Level", (row) => `${row.level}: ${MPIIO_LEVELS[row.level]}`),
      defineColumn("Calls", "calls", formatCount),
      defineColumn("Bytes", "bytes", formatBytes),
      defineColumn("POSIX bytes", "posix_bytes", formatBytes),
      defineColumn("Mean time", "rank_seconds", formatMean),
    ], report.mpiio_levels)),
    renderTimeByRank(),
  ];
}

// `entries` are [label, count, color?, suffix?].
const createCountChart = (entries) =>
  createBarChart(entries.map(([label, count, color = "neutral", suffix = ""]) =>
    ({ label, segments: [[color, count, `${label}: ${formatCount(count)}${suffix}`]], text: formatCount(count) + suffix })));

function renderSizeHistogram(sizes) {
  const formatBin = (i) => (i === 0 ? "up to 100" : i === 9 ? "over 1G" : `over ${SIZE_BIN_LIMITS[i - 1]}, up to ${SIZE_BIN_LIMITS[i]}`);
  return createCard("Access size histogram, in bytes",
    createColumnChart({
      series: DIRECTIONS.map(([key]) => ({ color: key, values: sizes[key] })),
      xTicks: ["0", ...SIZE_BIN_LIMITS].map((text, i) => [i / 10, text]),
      formatValue: formatCount,
      width: 514,
      isGrouped: true,
      getTooltip: (i) => `${formatBin(i)} bytes\n${formatCountWithNoun(sizes.read[i], "read")}, ${formatCountWithNoun(sizes.write[i], "write")}`,
    }),
    createLegend([["read", "reads"], ["write", "writes"]]));
}

function renderAccessPattern(layer) {
  const rows = [["read", layer.reads], ["write", layer.writes]].filter(([, total]) => total > 0).flatMap(([key, total]) => [
    [`all ${key}s`, total, key],
    ["sequential", layer.pattern.sequential[key], key],
    ["consecutive", layer.pattern.consecutive[key], key],
  ]);
  return createCard("Access pattern", createCountChart([...rows, ["misaligned", layer.pattern.misaligned]]),
    createNote("A consecutive access starts at the offset where the previous one ended; a sequential access starts at that offset or a higher one."));
}

function renderLayerOperations(layer) {
  const getOperationColor = (name) => (/read|get|fetch/.test(name) ? "read" : /writ|put|update|sync|flush/.test(name) ? "write" : "meta");
  const operations = Object.entries(layer.operations).filter(([, count]) => count > 0);
  const transferCount = layer.reads + layer.writes;
  const fileCounts = Object.entries(layer.file_counts).map(([access, counts]) => ({ access, ...counts }));
  // The metadata calls extend the counters of the layer that also has an access pattern, which is POSIX.
  const metadataCard = layer.pattern && report.metadata_calls.length > 0 && createCard("Other metadata calls",
    createCountChart(report.metadata_calls.map((call) => [formatKey(call.name), call.calls, "meta", ` in ${formatSeconds(call.rank_seconds)}`])));
  return createHtml(".two-columns.panel",
    createCard(`${layer.name} operations`, createCountChart(operations.map(([name, count]) => [formatKey(name), count, getOperationColor(name)]))),
    layer.sizes && transferCount > 0 && renderSizeHistogram(layer.sizes),
    layer.pattern && transferCount > 0 && renderAccessPattern(layer),
    layer.common_sizes.length > 0 && createCard("Common access sizes", createTable([
      defineColumn("Bytes", "bytes", formatCount),
      defineColumn("Transfers", "count", formatCount),
      defineColumn("Percent", "count", (count) => formatPercent(count / (transferCount || count))),
    ], layer.common_sizes)),
    metadataCard,
    createCard("File counts", createTable([
      defineTextColumn("Access", "access", formatKey),
      defineColumn("Files", "files", formatCount),
      defineColumn("Mean size", (row) => row.total_size / (row.files || 1), formatZeroAsDash(formatBytes)),
      defineColumn("Max size", "largest_size", formatZeroAsDash(formatBytes)),
    ], fileCounts), createNote("A file's size is the highest offset that was accessed.")));
}

const renderOperations = () =>
  report.layers.length > 0 && createLayerTabs(report.layers.map((layer) => layer.name), report.layers.map(renderLayerOperations));

function renderFileDetails(file) {
  const formatSlowest = (seconds, { slowest_rank: rank }) => `${formatSeconds(seconds)}${job.ranks > 1 ? `, ${formatRankRange(job, rank, rank)}` : ""}`;
  const firstTransfer = Math.min(...file.layers.map((layer) => layer.first_transfer ?? Infinity));
  const lastTransfer = findMaximum(file.layers.map((layer) => layer.last_transfer ?? 0));
  return createHtml(".stack",
    createTable([
      defineTextColumn("Layer", "name"),
      ...BYTE_COLUMNS,
      ...TRANSFER_COLUMNS,
      defineColumn("Opens", "opens", formatZeroAsDash(formatCount)),
      defineColumn("Common size", "common_size", formatZeroAsDash(formatBytes)),
      ...OPERATION_TYPES.map(([key, label]) =>
        defineColumn(`${capitalizeText(label)} time`, (layer) => layer.rank_seconds[key] / layer.ranks, formatZeroAsDash(formatSeconds))),
      defineColumn("Slowest", "slowest_seconds", formatSlowest),
    ], file.layers),
    file.ranks > 1 && createNote(`Read, write and metadata times are means per ${rankNoun.singular}.`),
    file.datasets && createTable([
      defineTextColumn(`Top ${file.datasets.length} of ${formatCountWithNoun(file.dataset_count, "dataset")} by I/O time`, "name", createPath),
      ...BYTE_COLUMNS,
      ...TRANSFER_COLUMNS,
      defineColumn("Mean time", (dataset) => dataset.rank_seconds / file.ranks, formatZeroAsDash(formatSeconds)),
    ], file.datasets),
    createDefinitionList([
      ["Transfers", lastTransfer > 0 && `${formatInterval(firstTransfer, lastTransfer)} after job start`],
      ["File system", file.file_system && createPath(file.file_system)],
      ["Lustre striping", file.stripes && `${formatCountWithNoun(file.stripes, "stripe")} of ${formatBytes(file.stripe_size)}`],
      ["MPI-IO hints", file.hints && createPath(file.hints.replaceAll(";", "; "))],
      ["Other metadata calls", Object.entries(file.metadata_calls ?? {}).map(([name, calls]) => `${formatCount(calls)} ${formatKey(name)}`).join(", ")],
    ]));
}

function renderFiles() {
  if (!report.files.length) return null;
  const renderName = (name, { kind }) =>
    createHtml("span.path", escapeControlCharacters(name), kind !== "file" && createHtml("span.muted", ` (${FILE_KIND_LABELS[kind] ?? kind})`));
  fileTable = createTable([
    defineTextColumn("Name", "name", renderName),
    IO_TIME_COLUMN,
    ...BYTE_COLUMNS,
    defineColumn(capitalizeText(rankNoun.plural), "ranks", formatCount),
    defineTextColumn("Layers", (file) => file.layers.map((layer) => layer.name).join(", ")),
  ], report.files, { getSearchText: (file) => file.name, renderDetails: renderFileDetails, noun: "files" });
  const createPathGroupTable = (title, listKey, ...extraColumns) => report[listKey].length > 0 && createHtml(".card.long", createTable([
    defineTextColumn(title, "path", createPath), ...extraColumns, IO_TIME_COLUMN, ...BYTE_COLUMNS,
    defineColumn("Files", "files", formatCount),
    defineColumn("Files read", "files_read", formatZeroAsDash(formatCount)),
    defineColumn("Files written", "files_written", formatZeroAsDash(formatCount)),
  ], report[listKey], { pageSize: 8 }), createOmissionNote(listKey));
  const timeDefinition = job.mpi ? "that of its slowest rank" : "that of its slowest process, or the sum over processes that ran one after another";
  return [
    createHtml("p.subtitle", `A file's I/O time is ${timeDefinition}. Select a row for details.`),
    createHtml(".card.long", { id: "file-table" }, fileTable, createOmissionNote("files")),
    createPathGroupTable("Directory", "directories"),
    createPathGroupTable("File system", "file_systems", defineTextColumn("Type", "type")),
  ];
}

function renderProcessDetails(process) {
  const formatIfKnown = (format, ...values) => values[0] !== null && format(...values);
  return createDefinitionList([
    ["Command", createPath(process.command)],
    ["PID", `${process.pid} on ${process.host}, parent PID ${process.parent_pid}`],
    ["Lifetime", `${formatInterval(process.start, process.end)} after job start`],
    ["CPU time", process.user_seconds !== null && `${formatSeconds(process.user_seconds)} user, ${formatSeconds(process.system_seconds)} system`],
    ["Peak RSS", formatIfKnown(formatBytes, process.peak_memory)],
    ["Major page faults", formatIfKnown(formatCount, process.major_faults)],
    ["Main thread", process.cycles > 0 && process.instructions > 0 && process.cache_misses !== null &&
      `${formatCount(process.cycles)} cycles, ${formatCount(process.instructions)} instructions, ${formatCount(process.cache_misses)} cache misses`],
    ["System call I/O (rchar, wchar)", formatIfKnown(formatReadWrite, process.kernel_bytes_read, process.kernel_bytes_written)],
    ["Storage I/O (read_bytes, write_bytes)", formatIfKnown(formatReadWrite, process.storage_bytes_read, process.storage_bytes_written)],
  ]);
}

function renderProcesses() {
  if (!report.processes.length) return null;
  const renderLifetime = (_, { start, end }) => populateElement(
    createStackedBar([["inset", start], ["neutral", end - start, formatInterval(start, end)]], job.run_seconds),
    { style: { width: "120px", "margin-top": "3px" } }, []);
  const formatTermination = (process) => process.signal_name ?? (process.ending === "unseen" ? "not recorded" : process.ending);
  return createHtml(".card.long",
    createTable([
      defineTextColumn("Command", "command", (text) => createPath(text.length > 90 ? `${text.slice(0, 89)}…` : text)),
      defineColumn(capitalizeText(rankNoun.singular), "rank", String),
      defineColumn("PID", "pid", (pid) => String(pid ?? "–")),
      defineColumn("Lifetime", "start", renderLifetime),
      IO_TIME_COLUMN,
      ...BYTE_COLUMNS,
      defineTextColumn("Termination", formatTermination),
    ], report.processes, {
      getSearchText: (process) => `${process.command} ${process.host} ${process.pid}`,
      renderDetails: renderProcessDetails,
      pageSize: 10,
      noun: "processes",
    }),
    createOmissionNote("processes"));
}

function renderJobInfo() {
  return createHtml(".two-columns",
    createCard("Job", createDefinitionList([
      ["Command", createPath(job.command)],
      ["Job ID", String(job.id)],
      ["User ID", String(job.uid)],
      [capitalizeText(rankNoun.plural), formatCount(job.ranks)],
      ["Start time", formatDate(job.start)],
      ["End time", formatDate(job.end)],
      ["Run time", formatSeconds(job.run_seconds)],
      ...Object.entries(job.metadata).map(([key, value]) => [key, createPath(value)]),
    ])),
    createCard("Log", createDefinitionList([
      ["File", createPath(report.log.name)],
      ["Format", report.log.format],
      ...report.log.modules.map((module) =>
        [module.name, `version ${module.version}, ${formatBytes(module.stored_bytes)}${module.partial ? ", partial" : ""}`]),
    ])));
}

// [element id, title, renderer]. A section whose renderer returns a falsy value is omitted.
const SECTIONS = [
  ["overview", "Overview", renderOverview],
  ["changes", "Comparison", renderComparison],
  ["findings", "Findings", renderFindings],
  ["timeline", "Timeline", renderTimeline],
  ["trace", "Trace", () => renderTrace(report)],
  ["cost", "Time by layer", renderLayerTimes],
  ["files", "Files", renderFiles],
  ["operations", "Operations", renderOperations],
  ["processes", "Processes", renderProcesses],
  ["job", "Job and log", renderJobInfo],
];

function renderPage() {
  const sections = SECTIONS.map(([id, title, renderSection]) => ({ id, title, content: renderSection() })).filter(({ content }) => content);
  document.title = `${job.program}: I/O report`;
  document.body.prepend(
    createHtml("header",
      createHtml(".overline", "Darshan I/O report"),
      createHtml("h1", escapeControlCharacters(job.program)),
      job.command.trim() !== job.program && createHtml(".path", escapeControlCharacters(job.command)),
      createHtml("p.muted", [`Job ${job.id}`, formatRankCount(job.ranks), formatDate(job.start), job.metadata.ending].filter(Boolean).join(" · "))),
    createHtml("nav", createHtml("", sections.map(({ id, title }) => createHtml("a", { href: `#${id}` }, title)))),
    createHtml("main", sections.map(({ id, title, content }, i) =>
      createHtml("section", { id }, i > 0 && createHtml("h2", title), createHtml(".stack", content)))),
    createHtml("footer", `Generated by ${report.producer}.`));
}

renderPage();
