// Formats numbers with units. The rounding matches support/units.c, so the page agrees with the terminal report.
"use strict";

const sumValues = (values) => values.reduce((a, b) => a + b, 0);
const findMaximum = (values) => values.reduce((a, b) => Math.max(a, b), 0);

const formatThreeDigits = (value) => value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
const formatCount = (count) => Math.round(count).toLocaleString("en-US");
const formatCountWithNoun = (count, noun, plural = noun + "s") => `${formatCount(count)} ${count === 1 ? noun : plural}`;
const formatKey = (key) => key.replaceAll("_", " ");
const capitalizeText = (text) => text[0].toUpperCase() + text.slice(1);

// Wraps a formatter so that it prints a dash for zero or a missing value.
const formatZeroAsDash = (format) => (value) => (value ? format(value) : "–");

function formatBytes(bytes) {
  let unit = 0;
  for (; bytes >= 1023.5 && unit < 6; unit++) bytes /= 1024;
  return unit ? `${formatThreeDigits(bytes)} ${"KMGTPE"[unit - 1]}iB` : `${Math.round(bytes)} B`;
}

const formatBandwidth = (bytesPerSecond) => `${formatBytes(bytesPerSecond)}/s`;
const formatReadWrite = (bytesRead, bytesWritten) => `${formatBytes(bytesRead)} read, ${formatBytes(bytesWritten)} written`;

function formatSeconds(seconds) {
  if (seconds >= 7200) return `${formatThreeDigits(seconds / 3600)} h`;
  if (seconds >= 0.9995) return `${formatThreeDigits(seconds)} s`;
  if (seconds >= 0.9995e-3) return `${formatThreeDigits(seconds * 1e3)} ms`;
  return seconds > 0 ? `${formatThreeDigits(seconds * 1e6)} µs` : "0 s";
}

const formatInterval = (start, end) => `${formatSeconds(start)} to ${formatSeconds(end)}`;

function formatPercent(fraction) {
  if (fraction > 0 && fraction < 0.0005) return "under 0.1%";
  return `${(fraction * 100).toFixed(fraction > 0 && fraction < 0.0995 ? 1 : 0)}%`;
}

const formatDate = (isoDate) => isoDate?.replace("T", " ").replace("Z", " UTC");

// The ranks of a job without MPI are called processes.
const getRankNoun = (job) => (job.mpi ? { singular: "rank", plural: "ranks" } : { singular: "process", plural: "processes" });

function formatRankRange(job, first, last) {
  const { singular, plural } = getRankNoun(job);
  return first === last ? `${singular} ${first}` : `${plural} ${first} to ${last}`;
}

// The label of a tick on an axis of ranks. The first tick also names the axis.
const formatRankTick = (job, rank) => (rank ? formatCount(rank) : formatRankRange(job, 0, 0));
