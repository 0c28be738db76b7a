// Renders the trace section: the I/O phases and a zoomable plot of file offset against time.
// Times are in microseconds. A range is [from, to]; a rectangle or viewport is {x: time range, y: offset range}.
"use strict";

const FIELDS_PER_RECT = 7;
const TIME_UNITS = [[1, "µs"], [1e3, "ms"], [1e6, "s"]];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, i) => [1024 ** i, name]);
const PHASE_COLORS = { read: "read", write: "write", mixed: "meta" };

function decodeRects(plot) {
  return ["read", "write"].flatMap((direction) =>
    Array.from({ length: plot[direction].length / FIELDS_PER_RECT }, (_, i) => {
      const [start, duration, offset, length, bytes, calls, rank] = plot[direction].slice(i * FIELDS_PER_RECT, (i + 1) * FIELDS_PER_RECT);
      return { direction, x: [start, start + duration], y: [offset, offset + length], bytes, calls, rank };
    }));
}

const getRangeLength = ([from, to]) => to - from;
const clampToRange = (value, from, length) => Math.max(from, Math.min(from + length, value));

// Returns the range that encloses all `ranges`, with a margin of 1.5% on each side.
function computeEnclosingRange(ranges) {
  const from = ranges.reduce((minimum, range) => Math.min(minimum, range[0]), Infinity);
  const to = Math.max(from + 1, findMaximum(ranges.map((range) => range[1])));
  return [from - (to - from) * 0.015, to + (to - from) * 0.015];
}

// Returns the ticks in a range as [value, label], with enough digits to distinguish them. `units` are [size, name].
function computeTicksInRange([from, to], count, units, isBinary) {
  const step = Math.max(1, computeTicks(to - from, count, isBinary)[1] ?? 1), first = Math.ceil(Math.max(0, from) / step);
  const [unitSize, unitName] = units.findLast(([size]) => size <= Math.min(to, step * (isBinary ? 4 : 1000))) ?? units[0];
  return Array.from({ length: Math.max(0, Math.floor(to / step) - first + 1) }, (_, i) => (first + i) * step)
    .map((value) => [value, `${(value / unitSize).toLocaleString("en-US", { maximumFractionDigits: 6 })} ${unitName}`]);
}

const formatTimestamp = (time) => `${(time / 1e6).toFixed(6)} s`;
const getPhaseKind = (phase) => (!phase.writes ? "read" : !phase.reads ? "write" : "mixed");
const getPhaseRange = (phase) => [phase.start * 1e6, (phase.start + phase.seconds) * 1e6];

function describeRect(rect, job) {
  const transfers = rect.calls > 1
    ? `${formatCountWithNoun(rect.calls, rect.direction)}, ${formatBytes(rect.bytes)} in total`
    : `${rect.direction} of ${formatBytes(rect.bytes)}`;
  const ranks = rect.rank < 0 ? `several ${getRankNoun(job).plural}` : formatRankRange(job, rect.rank, rect.rank);
  return `${transfers}, by ${ranks}\noffset ${formatCount(rect.y[0])} to ${formatCount(rect.y[1])}\n` +
    `at ${formatTimestamp(rect.x[0])}, for ${formatSeconds(getRangeLength(rect.x) / 1e6)}`;
}

// Returns a canvas with the methods setRects(rects), setViewport(viewport), scaleViewport(factor), zoomToPhase(phase)
// and setColorByRank(enabled). After each redraw, onDraw(rects) receives the rectangles in the viewport.
function createOffsetChart(phases, job, onDraw) {
  const canvas = createHtml("canvas.plot", { tabindex: 0, role: "img", "aria-label": "File offset against time" });
  const context = canvas.getContext("2d"), plotArea = { left: 104, top: 26 };
  let rects = [], visibleRects = [], dataBounds, viewport, drag = null, colorByRank = false, isDrawPending = false;
  const timeToX = (time) => plotArea.left + ((time - viewport.x[0]) / getRangeLength(viewport.x)) * plotArea.width;
  const offsetToY = (offset) => plotArea.top + ((viewport.y[1] - offset) / getRangeLength(viewport.y)) * plotArea.height;
  const xToTime = (x) => viewport.x[0] + ((x - plotArea.left) / plotArea.width) * getRangeLength(viewport.x);
  const yToOffset = (y) => viewport.y[1] - ((y - plotArea.top) / plotArea.height) * getRangeLength(viewport.y);
  const intersectsViewport = (range, axis) => range[1] >= viewport[axis][0] && range[0] <= viewport[axis][1];

  // Returns [left, top, width, height] in pixels, clipped to the plot area and at least `minSize` in each dimension.
  function toPixelRect({ x, y }, minSize) {
    const [left, right] = x.map((time) => clampToRange(timeToX(time), plotArea.left, plotArea.width));
    const [bottom, top] = y.map((offset) => clampToRange(offsetToY(offset), plotArea.top, plotArea.height));
    const width = Math.max(minSize, right - left), height = Math.max(minSize, bottom - top);
    return [(left + right - width) / 2, (top + bottom - height) / 2, width, height];
  }

  function drawAxes(colors) {
    context.font = "12px system-ui, sans-serif";
    const drawTick = (text, align, x, y, gridLine) => {
      context.fillStyle = colors.border;
      context.fillRect(...gridLine.map(Math.round));
      context.fillStyle = colors.muted;
      context.textAlign = align;
      context.fillText(text, x, y);
    };
    const { left, top, width, height } = plotArea;
    for (const [time, text] of computeTicksInRange(viewport.x, Math.max(2, width / 130), TIME_UNITS))
      drawTick(text, "center", timeToX(time), top + height + 18, [timeToX(time), top, 1, height]);
    for (const [offset, text] of computeTicksInRange(viewport.y, 8, BYTE_UNITS, true))
      drawTick(text, "right", left - 8, offsetToY(offset) + 4, [left, offsetToY(offset), width, 1]);
    context.fillText("phases", left - 8, 14);
    phases.forEach((phase, i) => {
      if (!intersectsViewport(getPhaseRange(phase), "x")) return;
      const [x, , phaseWidth] = toPixelRect({ x: getPhaseRange(phase), y: viewport.y }, 2);
      context.fillStyle = colors[PHASE_COLORS[getPhaseKind(phase)]];
      context.fillRect(x, 2, phaseWidth, 16);
      context.fillStyle = colors.card;
      context.textAlign = "center";
      if (phaseWidth > 18) context.fillText(i + 1, x + phaseWidth / 2, 14);
    });
  }

  function drawChart() {
    isDrawPending = false;
    const style = getComputedStyle(canvas), { clientWidth: width, clientHeight: height } = canvas;
    if (!width) return;
    const colors = Object.fromEntries(["read", "write", "meta", "border", "muted", "card", "text"].map((name) => [name, style.getPropertyValue(`--${name}`)]));
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(plotArea, { width: width - plotArea.left - 24, height: height - plotArea.top - 26 });
    context.scale(devicePixelRatio, devicePixelRatio);
    drawAxes(colors);
    visibleRects = rects.filter((rect) => intersectsViewport(rect.x, "x") && intersectsViewport(rect.y, "y"));
    const minSize = visibleRects.length > 3000 ? 1.5 : 3;
    const getRankColor = (rank) => (rank < 0 ? colors.muted : `hsl(${(rank * 137.5) % 360} 65% 50%)`);
    context.globalAlpha = 0.8;
    let previousColorKey;
    for (const rect of visibleRects) {
      const colorKey = colorByRank ? rect.rank : rect.direction;
      if (colorKey !== previousColorKey) context.fillStyle = colorByRank ? getRankColor(colorKey) : colors[colorKey];
      previousColorKey = colorKey;
      context.fillRect(...toPixelRect(rect, minSize));
    }
    context.strokeStyle = colors.text;
    if (drag?.to && !drag.isPan) context.strokeRect(drag.x, drag.y, drag.to.x - drag.x, drag.to.y - drag.y);
    onDraw(visibleRects);
  }

  function scheduleDraw() {
    if (!isDrawPending) requestAnimationFrame(drawChart);
    isDrawPending = true;
  }

  // Clamps the viewport to `dataBounds` and to at least 2 microseconds by 2 bytes. An omitted axis shows all the data.
  function setViewport(requested) {
    const clampAxis = (axis) => {
      const [from, to] = requested[axis] ?? dataBounds[axis];
      const length = Math.min(getRangeLength(dataBounds[axis]), Math.max(2, to - from));
      const start = clampToRange(from, dataBounds[axis][0], getRangeLength(dataBounds[axis]) - length);
      return [start, start + length];
    };
    viewport = { x: clampAxis("x"), y: clampAxis("y") };
    scheduleDraw();
  }

  // Scales the viewport about the point (time, offset), which defaults to its center.
  function scaleViewport(factor, time = sumValues(viewport.x) / 2, offset = sumValues(viewport.y) / 2) {
    setViewport({ x: viewport.x.map((x) => time + (x - time) * factor), y: viewport.y.map((y) => offset + (y - offset) * factor) });
  }

  // `right` and `up` are fractions of the viewport's size.
  const panViewport = (right, up) => setViewport({
    x: viewport.x.map((x) => x + right * getRangeLength(viewport.x)),
    y: viewport.y.map((y) => y + up * getRangeLength(viewport.y)),
  });
  const zoomToPhase = (phase) => setViewport({ x: computeEnclosingRange([getPhaseRange(phase)]) });
  const getPointerPosition = (event) => ({ x: event.offsetX, y: event.offsetY });
  const findPhaseIndex = (x) =>
    phases.findIndex((phase) => timeToX(getPhaseRange(phase)[0]) - 2 <= x && x <= timeToX(getPhaseRange(phase)[1]) + 2);

  function describePoint({ x, y }) {
    const i = y < plotArea.top ? findPhaseIndex(x) : -1;
    if (i >= 0) return `phase ${i + 1}: ${formatSeconds(phases[i].seconds)}\n${formatReadWrite(phases[i].bytes_read, phases[i].bytes_written)}`;
    let nearestRect = null, minDistance = 8;
    for (const rect of visibleRects) {
      const [left, top, width, height] = toPixelRect(rect, 0);
      const distance = Math.hypot(x - clampToRange(x, left, width), y - clampToRange(y, top, height));
      if (distance <= minDistance) [nearestRect, minDistance] = [rect, distance];
    }
    if (nearestRect) return describeRect(nearestRect, job);
    return `offset ${formatCount(Math.max(0, yToOffset(y)))}\nat ${formatTimestamp(Math.max(0, xToTime(x)))}`;
  }

  // An axis along which the pointer moved less than 6 pixels keeps its range. A click on a phase zooms to the phase.
  function finishDrag({ x, y, to, isPan }) {
    const getDraggedRange = (axis, startPixel, endPixel, toValue) =>
      Math.abs(startPixel - endPixel) < 6 ? viewport[axis] : [toValue(startPixel), toValue(endPixel)].sort((a, b) => a - b);
    if (to && !isPan) setViewport({ x: getDraggedRange("x", x, to.x, xToTime), y: getDraggedRange("y", y, to.y, yToOffset) });
    if (!to && y < plotArea.top && findPhaseIndex(x) >= 0) zoomToPhase(phases[findPhaseIndex(x)]);
  }

  attachTooltip(canvas, (event) => describePoint(getPointerPosition(event)));
  canvas.onpointerdown = (event) => {
    drag = { ...getPointerPosition(event), isPan: event.shiftKey };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const from = drag.to ?? drag, to = (drag.to = getPointerPosition(event));
    if (drag.isPan) panViewport((from.x - to.x) / plotArea.width, (to.y - from.y) / plotArea.height);
    scheduleDraw();
  });
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (drag && event.type === "pointerup") finishDrag(drag);
    drag = null;
    scheduleDraw();
  };
  canvas.ondblclick = () => setViewport({});
  // Without a modifier key the wheel scrolls the page. Browsers report a pinch gesture as a wheel event with ctrlKey.
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    scaleViewport(Math.exp(clampToRange(event.deltaY, -50, 100) / 150), xToTime(event.offsetX), yToOffset(event.offsetY));
  };
  canvas.onkeydown = (event) => {
    const handleKey = {
      "+": () => scaleViewport(0.5), "=": () => scaleViewport(0.5), "-": () => scaleViewport(2), Escape: () => setViewport({}),
      ArrowLeft: () => panViewport(-0.2, 0), ArrowRight: () => panViewport(0.2, 0),
      ArrowUp: () => panViewport(0, 0.2), ArrowDown: () => panViewport(0, -0.2),
    }[event.key];
    if (!handleKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    handleKey();
  };
  new ResizeObserver(scheduleDraw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", scheduleDraw);

  const setRects = (newRects) => {
    rects = newRects;
    const timeRanges = rects.map((rect) => rect.x);
    dataBounds = { x: computeEnclosingRange([...timeRanges, ...phases.map(getPhaseRange)]), y: computeEnclosingRange(rects.map((rect) => rect.y)) };
    setViewport({ x: computeEnclosingRange(timeRanges) });
  };
  const setColorByRank = (enabled) => ((colorByRank = enabled), scheduleDraw());
  return Object.assign(canvas, { setRects, setViewport, scaleViewport, zoomToPhase, setColorByRank });
}

function createPlotCard(trace, job) {
  const status = createHtml("p.note", { id: "trace-status" });
  const chart = createOffsetChart(trace.phases, job, (rects) => {
    const callCount = sumValues(rects.map((rect) => rect.calls));
    status.textContent = `In view: ${formatCountWithNoun(callCount, "transfer")}, ${formatBytes(sumValues(rects.map((rect) => rect.bytes)))}.` +
      (callCount > rects.length ? " Nearby transfers are merged into one rectangle; darshan export --format perfetto shows each transfer." : "");
  });
  const plotSelector = createHtml("select",
    { "aria-label": "File and layer", onchange: () => chart.setRects(decodeRects(trace.plots[plotSelector.selectedIndex])) },
    trace.plots.map((plot) => createHtml("option", `${escapeControlCharacters(plot.name)} (${plot.layer}, ${formatCountWithNoun(plot.calls, "transfer")})`)));
  plotSelector.onchange();
  const hasMixedPhase = trace.phases.some((phase) => getPhaseKind(phase) === "mixed");
  const legend = createLegend([["read", "read"], ["write", "write"], ...(hasMixedPhase ? [["meta", "read/write phase"]] : [])]);
  const createButton = (text, label, onclick) => createHtml("button", { onclick, "aria-label": label }, text);
  const element = createHtml(".card",
    createHtml(".controls", createHtml("h3", "File offset against time"),
      job.ranks > 1 && createButtonGroup(["By direction", `By ${getRankNoun(job).singular}`], (i) => (chart.setColorByRank(i === 1), (legend.hidden = i === 1))),
      createHtml(".button-group",
        createButton("+", "Zoom in", () => chart.scaleViewport(0.5)),
        createButton("−", "Zoom out", () => chart.scaleViewport(2)),
        createButton("All", "Show all", () => chart.setViewport({})))),
    createHtml(".controls", plotSelector), chart, legend, status,
    createNote("Drag or use Ctrl+wheel to zoom, Shift+drag to pan, and double-click to reset."),
    trace.omitted_plots > 0 && createNote(`The list has the ${trace.plots.length} plots with the most I/O time and omits ${formatCount(trace.omitted_plots)}.`));
  return { element, chart };
}

function renderTrace({ trace, job }) {
  if (!trace?.phases.length) return null;
  const plotCard = trace.plots.length > 0 && createPlotCard(trace, job);
  const rows = trace.phases.map((phase, i) => ({ ...phase, number: i + 1, bytes: phase.bytes_read + phase.bytes_written }));
  const createPhaseLink = (number, phase) =>
    plotCard ? createHtml("a", { href: "#trace", onclick: () => plotCard.chart.zoomToPhase(phase) }, number) : number;
  return [
    trace.kind === "pattern" && createHtml("p.subtitle", "This is a pattern trace: offsets are exact, and timestamps are synthesized from mean durations."),
    trace.lost > 0 && createWarning(`The trace is incomplete: ${formatCountWithNoun(trace.lost, "event was", "events were")} dropped.`),
    trace.cut && createWarning(`Only the first ${formatCount(trace.events)} events are shown.`),
    plotCard && plotCard.element,
    createHtml(".card.long", { id: "phases" }, createHtml("h3", "I/O phases"), createTable([
      defineTextColumn("Phase", (row) => String(row.number), createPhaseLink),
      defineTextColumn("Type", (row) => ({ read: "read", write: "write", mixed: "read/write" })[getPhaseKind(row)]),
      defineColumn("Start", "start", formatSeconds),
      defineColumn("Duration", "seconds", formatSeconds),
      defineColumn("Read", "bytes_read", formatZeroAsDash(formatBytes)),
      defineColumn("Written", "bytes_written", formatZeroAsDash(formatBytes)),
      defineColumn("Transfers", (row) => row.reads + row.writes, formatCount),
      defineColumn("Bandwidth", (row) => (row.seconds ? row.bytes / row.seconds : 0), formatZeroAsDash(formatBandwidth)),
    ], rows, { pageSize: 10 })),
  ];
}
