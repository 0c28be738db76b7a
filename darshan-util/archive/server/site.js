// The archive's web page. Its entire state is in the URL's query parameters, so links and the back button work.
"use strict";

const FILTER_LABELS = { user: "User", account: "Account", program: "Program", file_system: "File system", file: "File" };
const SUBJECT_LABELS = {
  jobs: "Jobs", users: "Users", accounts: "Accounts", programs: "Programs",
  "file-systems": "File systems", files: "Files", slow: "Slow runs",
};
const METRICS = {
  time: { label: "I/O time", formatValue: formatSeconds, getValue: (row) => row.io_seconds, color: "neutral" },
  bytes: { label: "Bytes", formatValue: formatBytes, getValue: (row) => row.bytes_read + row.bytes_written, color: "neutral" },
  lost: { label: "Lost time", formatValue: formatSeconds, getValue: (row) => row.lost_seconds, color: "negative" },
};
const HOUR = 3600, DAY = 24 * HOUR;
const DEFAULT_ROW_LIMIT = 20, MAX_ROW_LIMIT = 1000, MIN_TIMELINE_BINS = 12;

const getParameters = () => Object.fromEntries(new URLSearchParams(location.search));

// Parameters with a falsy value are omitted.
const buildUrl = (path, parameters) => `${path}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;

// Applies `changes` to the current parameters. The row limit is reset unless `changes` has one.
const buildPageUrl = (changes) => buildUrl("/", { ...getParameters(), limit: null, ...changes });

function navigateTo(changes) {
  history.pushState(null, "", buildPageUrl(changes));
  renderPage();
}

// A click with Ctrl or Meta keeps its default action, which opens a new tab.
function createPageLink(changes, ...content) {
  const onclick = (event) => event.ctrlKey || event.metaKey || (event.preventDefault(), navigateTo(changes));
  return createHtml("a", { href: buildPageUrl(changes), onclick }, content);
}

// `labels` maps each value of the query parameter to its button's label.
function createParameterButtons(parameter, labels, selectedValue) {
  const createButton = ([value, label]) =>
    createHtml("button", { "aria-pressed": value === selectedValue, onclick: () => navigateTo({ [parameter]: value }) }, label);
  return createHtml(".button-group", Object.entries(labels).map(createButton));
}

// Fetches a ranking and fills `container` with renderRows(rows), or with the error message. The last response is
// cached, and a response that arrives after a newer request is discarded.
async function loadRanking(container, parameters, renderRows) {
  const url = buildUrl("/top", parameters);
  if (container.requestUrl !== url) {
    container.requestUrl = url;
    container.response = fetch(url).then((response) => (response.ok ? response.json() : response.text()),
      () => "Cannot connect to darshan archive serve.");
  }
  container.setAttribute("aria-busy", true);
  const result = await container.response;
  if (container.requestUrl !== url) return;
  container.replaceChildren();
  populateElement(container, { "aria-busy": false }, [typeof result === "string" ? createWarning(result) : renderRows(result)]);
}

// Uses the browser's time zone. The server's can differ, so the chart requests time ranges as "@SECONDS".
function formatLocalTime(epochSeconds, includesTime) {
  const date = new Date(epochSeconds * 1000);
  const isoText = new Date(date - date.getTimezoneOffset() * 60000).toISOString();
  return isoText.slice(0, includesTime ? 16 : 10).replace("T", " ");
}

// Formats a value of the parameter `since` or `until`, which may be undefined.
const formatDateParameter = (value, includesTime) => (value?.startsWith("@") ? formatLocalTime(value.slice(1), includesTime) : value);

function formatBinWidth(seconds) {
  if (seconds < HOUR) return formatCountWithNoun(seconds / 60, "minute");
  return seconds < DAY ? formatCountWithNoun(seconds / HOUR, "hour") : formatCountWithNoun(seconds / DAY, "day");
}

// `rows` are the non-empty time bins, in ascending order.
function renderTimeline(rows, metricKey) {
  if (!rows.length) return createCard(null, createHtml("p.muted", "No job matches the filters."));
  const metric = METRICS[metricKey], { start, width: binSeconds } = rows[0];
  const binCount = Math.max((rows.at(-1).start - start) / binSeconds + 1, MIN_TIMELINE_BINS);
  const getBinStart = (i) => start + i * binSeconds;
  const bins = Array.from({ length: binCount }, (_, i) => rows.find((row) => row.start === getBinStart(i)));
  const getValues = (key) => bins.map((row) => row?.[key] ?? 0);
  const getTotal = (key) => sumValues(getValues(key));

  // Each series is [color, label, values].
  const lostSeries = ["negative", "lost time (estimated from findings)", getValues("lost_seconds")];
  const series = {
    bytes: [["read", "read", getValues("bytes_read")], ["write", "written", getValues("bytes_written")]],
    lost: [lostSeries],
    time: [lostSeries, ["neutral", "other I/O time", bins.map((row) => (row ? row.io_seconds - row.lost_seconds : 0))]],
  }[metricKey];

  // A bin of whole days is labelled by its first noon, so that a time zone offset does not change the date.
  const formatBinStart = (i) => formatLocalTime(getBinStart(i) + (binSeconds < DAY ? 0 : DAY / 2), binSeconds < DAY);
  const chartWidth = Math.max(480, timelinePanel.clientWidth - 38), binsPerTick = Math.ceil(binCount / (chartWidth / 170));
  const hasTick = (i) => i % binsPerTick === binsPerTick >> 1 && (i + 0.5) / binCount < 1 - 50 / chartWidth;
  const usesHours = metricKey !== "bytes" && findMaximum(getValues(metricKey === "lost" ? "lost_seconds" : "io_seconds")) > 4 * HOUR;
  const chart = createColumnChart({
    series: series.map(([color, , values]) => ({ color, values: values.map((value) => (usesHours ? value / HOUR : value)) })),
    xTicks: bins.flatMap((_, i) => (hasTick(i) ? [[(i + 0.5) / binCount, formatBinStart(i)]] : [])),
    formatValue: usesHours ? (hours) => `${formatCount(hours)} h` : metric.formatValue,
    width: chartWidth,
    getTooltip: (i) => [formatBinStart(i), formatCountWithNoun(bins[i]?.jobs ?? 0, "job"),
      ...series.map(([, label, values]) => `${metric.formatValue(values[i])} ${label}`)].join("\n"),
  });
  chart.querySelectorAll(".hover").forEach((hoverArea, i) => {
    hoverArea.onclick = () => navigateTo({ since: `@${getBinStart(i)}`, until: `@${getBinStart(i + 1) - 1}` });
  });

  const createTotalTile = (label, key, formatValue) =>
    createHtml(".card", createHtml(".overline", label), createHtml(".metric", formatValue(getTotal(key))));
  return [
    createHtml(".tiles", createTotalTile("Jobs", "jobs", formatCount), createTotalTile("Read", "bytes_read", formatBytes),
      createTotalTile("Written", "bytes_written", formatBytes), createTotalTile("I/O time", "io_seconds", formatSeconds),
      createTotalTile("Lost time", "lost_seconds", formatSeconds)),
    createCard(`${metric.label} by job start time, in bins of ${formatBinWidth(binSeconds)}`, chart, createLegend(series)),
  ];
}

// Each cell links to the list of the jobs that have its value.
const defineFilterColumn = (key) => defineTextColumn(FILTER_LABELS[key], (row) => row[key] ?? "",
  (text) => (text ? createPageLink({ [key]: text, subject: "jobs" }, createPath(text)) : "–"));

function defineRankingColumns(subject, metric, rows) {
  const createReportLink = (jobid, row) =>
    createHtml("a", { href: buildUrl("/job", { id: row.id, token: getParameters().token }) }, String(jobid));
  const jobColumns = [defineColumn("Job ID", "jobid", createReportLink), defineTextColumn("Start time", "started"),
    defineFilterColumn("user"), defineFilterColumn("program"), defineColumn("Ranks", "nprocs", formatCount),
    defineColumn("Run time", "run_seconds", formatSeconds)];
  const ioTimeColumn = defineColumn("I/O time", "io_seconds", formatZeroAsDash(formatSeconds));
  const findingColumn = defineTextColumn("Top finding", (row) => row.finding ?? "", (kind) => formatKey(kind) || "–");
  const totalColumns = [defineColumn("Read", "bytes_read", formatZeroAsDash(formatBytes)),
    defineColumn("Written", "bytes_written", formatZeroAsDash(formatBytes)), ioTimeColumn,
    defineColumn("Lost time", "lost_seconds", formatZeroAsDash(formatSeconds))];
  if (subject === "jobs") return [...jobColumns, ...totalColumns, findingColumn];
  if (subject === "slow") {
    const slowdownColumn = defineColumn("Slowdown", (row) => row.run_seconds / row.usual_seconds,
      (factor) => (isFinite(factor) ? `${formatThreeDigits(factor)}×` : "–"));
    return [...jobColumns, defineColumn("Baseline", "usual_seconds", formatSeconds), slowdownColumn, ioTimeColumn, findingColumn];
  }
  const groupKey = Object.keys(rows[0])[0], maxValue = findMaximum(rows.map(metric.getValue));
  return [
    defineFilterColumn(groupKey),
    groupKey === "file_system" && defineTextColumn("Type", (row) => escapeControlCharacters(row.type ?? "")),
    defineColumn("Jobs", "jobs", formatCount),
    ...totalColumns,
    defineColumn("", metric.getValue, (value) => createStackedBar([[metric.color, value]], maxValue, ".thin")),
  ].filter(Boolean);
}

function renderRanking(rows, subject, metricKey, limit) {
  if (!rows.length) return createHtml("p.muted", subject === "slow" ? "No run took twice its baseline run time." : "No results.");
  const showMoreRows = () => navigateTo({ limit: Math.min(5 * limit, MAX_ROW_LIMIT) });
  return [
    createTable(defineRankingColumns(subject, METRICS[metricKey], rows), rows, { pageSize: limit }),
    rows.length === limit && limit < MAX_ROW_LIMIT && createHtml("button.more", { onclick: showMoreRows }, "Show more"),
    subject === "slow" && createNote("Runs that took at least twice the baseline: the median run time of the previous runs with the same user, program and number of ranks."),
    subject === "files" && createNote("For each job, the index stores only the files with the highest I/O time."),
  ];
}

// An unedited input keeps the original parameter, which can be more precise than the day that it shows.
function createDateInput(parameterValue, label) {
  const input = createHtml("input", { type: "date", "aria-label": label, value: formatDateParameter(parameterValue, false) ?? "" });
  input.getParameterValue = () => (input.value === input.defaultValue ? parameterValue : input.value);
  return input;
}

function createSearchForm(filters) {
  const searchInput = createHtml("input",
    { type: "search", "aria-label": "Search", placeholder: "Command, job ID, user, account or queue", value: filters.search ?? "" });
  const sinceInput = createDateInput(filters.since, "Start date"), untilInput = createDateInput(filters.until, "End date");
  const onsubmit = (event) => {
    const search = searchInput.value.trim(), subject = search && search !== filters.search ? "jobs" : getParameters().subject;
    event.preventDefault();
    navigateTo({ search, since: sinceInput.getParameterValue(), until: untilInput.getParameterValue(), subject });
  };
  return createHtml("form.controls", { onsubmit }, searchInput, sinceInput, "to", untilInput, createHtml("button.more", "Search"));
}

// Lists the active filters, each as a link that removes it.
function createActiveFilterList(filters) {
  const createRemoveLink = (changes, ...content) => createPageLink(changes, content, " ×");
  const timeRange = `${formatDateParameter(filters.since, true) ?? "First job"} to ${formatDateParameter(filters.until, true) ?? "now"}`;
  return createHtml(".active-filters",
    Object.entries(FILTER_LABELS).map(([key, label]) => filters[key] && createRemoveLink({ [key]: null }, `${label}: `, createPath(filters[key]))),
    (filters.since || filters.until) && createRemoveLink({ since: null, until: null }, timeRange));
}

const filterPanel = createHtml(".stack"), timelinePanel = createHtml(".stack.timeline");
const rankingControls = createHtml(".controls"), rankingPanel = createHtml("");

function renderPage() {
  const { subject: requestedSubject, by: requestedMetric, limit: requestedLimit, ...filters } = getParameters();
  const subject = Object.hasOwn(SUBJECT_LABELS, requestedSubject) ? requestedSubject : "jobs";
  const metricKey = Object.hasOwn(METRICS, requestedMetric) ? requestedMetric : "time";
  // Jobs can also be sorted by start time, which the timeline cannot plot.
  const sortKey = subject === "jobs" && requestedMetric === "start" ? "start" : metricKey;
  const sortLabels = Object.fromEntries(Object.entries(METRICS).map(([key, { label }]) => [key, label]));
  if (subject === "jobs") sortLabels.start = "Most recent";
  const limit = +requestedLimit || DEFAULT_ROW_LIMIT;

  document.getElementById("tooltip").hidden = true;
  filterPanel.replaceChildren(createSearchForm(filters), createActiveFilterList(filters));
  rankingControls.replaceChildren(createParameterButtons("subject", SUBJECT_LABELS, subject),
    subject === "slow" ? "" : createParameterButtons("by", sortLabels, sortKey));
  loadRanking(timelinePanel, { ...filters, subject: "timeline" }, (rows) => renderTimeline(rows, metricKey));
  loadRanking(rankingPanel, { ...filters, subject, by: sortKey, limit }, (rows) => renderRanking(rows, subject, metricKey, limit));
}

document.body.append(
  createHtml("header", createHtml(".overline", "Darshan"),
    createHtml("h1", createHtml("a", { href: buildUrl("/", { token: getParameters().token }) }, "I/O archive"))),
  createHtml("main.stack", filterPanel, timelinePanel, createHtml(".card.ranking", rankingControls, rankingPanel)));
onpopstate = renderPage;
renderPage();
