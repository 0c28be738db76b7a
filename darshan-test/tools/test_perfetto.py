"""darshan export --format perfetto, decoded with Perfetto's protobuf schema."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import logs
import pytest
from harness import DARSHAN, run_command
from jobs import SYSTEM_PYTHON, make_launcher_command
from timelines import export_trace_events, record_trace, write_dxt_log
from traced_jobs import make_traced_command

pytestmark = pytest.mark.requires("python:perfetto")


@dataclass
class Slice:
    process: str
    track: str
    name: str
    annotations: dict
    start: int
    parent: "Slice | None"
    end: int = -1
    aggregator_calls: list = field(default_factory=list)


def export_slices(log, *options):
    """Exports `log` and decodes it as Perfetto does: sorted stably by time, with one slice stack for each track."""
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

    run_command(DARSHAN, "export", "--format", "perfetto", "-o", "job.pftrace", log, *options)
    data = Path("job.pftrace").read_bytes()
    trace = Trace.FromString(data)
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == len(data)
    assert trace.packet[0].sequence_flags == TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
    interned, processes, tracks, boundaries = {}, {}, {}, []
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id == 1
        for table, entries in packet.interned_data.ListFields():
            for entry in entries:
                interned[table.name, entry.iid] = entry.str.decode() if "string" in table.name else entry.name
        track, event = packet.track_descriptor, packet.track_event
        if track.HasField("process"):
            processes[track.process.pid] = tracks[track.uuid] = track.process.process_name
        elif track.HasField("thread"):
            tracks[track.uuid] = processes[track.thread.pid], track.thread.thread_name
        elif track.uuid:
            tracks[track.uuid] = tracks[track.parent_uuid], track.name
        elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
            annotations = {
                interned["debug_annotation_names", annotation.name_iid]: (
                    interned["debug_annotation_string_values", annotation.string_value_iid]
                    if annotation.string_value_iid
                    else annotation.int_value
                )
                for annotation in event.debug_annotations
            }
            name = interned["event_names", event.name_iid]
            assert name.startswith(interned["event_categories", event.category_iids[0]])
            boundaries.append((packet.timestamp, event, (*tracks[event.track_uuid], name, annotations)))
        elif event.type:
            boundaries.append((packet.timestamp, event, None))
    slices, stacks, flows = [], defaultdict(list), {}
    for time, event, slice_fields in sorted(boundaries, key=lambda boundary: boundary[0]):
        stack = stacks[event.track_uuid]
        if not slice_fields:
            stack.pop().end = time
            continue
        slices.append(Slice(*slice_fields, time, stack[-1] if stack else None))
        stack.append(slices[-1])
        for flow in [*event.flow_ids, *event.terminating_flow_ids]:
            if flow in flows:
                collective, posix_call = sorted([flows.pop(flow), slices[-1]], key=lambda end: end.name)
                collective.aggregator_calls.append(posix_call)
            else:
                assert flow in event.flow_ids
                flows[flow] = slices[-1]
    assert not flows
    assert not any(stacks.values())
    return slices


@pytest.mark.parametrize("kind", ["exact", "pattern"])
@pytest.mark.parametrize("case, ranks", [("every_call", None), ("threads", None), ("views", 3)])
def test_every_call_is_a_slice_inside_its_parent(case, ranks, kind):
    log = record_trace(*make_traced_command(case, 200, ranks), kind=kind)
    calls = [e for e in export_trace_events(log) if e["operation"] != "view-block"]

    def describe_event(event):
        is_asynchronous = event["layer"] == "POSIX" and "nonblocking" in event["flags"]
        identity = f"rank {event['rank']}", f"thread {event['thread']}", event["layer"], event["operation"]
        arguments = event["name"], event["file_offset"], event["bytes"], event["error"]
        is_nested = bool(event["parent_call"]) and not is_asynchronous
        return (*identity, *arguments, is_nested, event["start_time"], event["end_time"])

    def describe_slice(slice):
        identity = slice.process, slice.track.split(",")[0], slice.name.split()[0], slice.name.split()[-1]
        defaults = {"file": "", "offset": -1, "size": 0, "error": 0}
        arguments = (defaults | slice.annotations).values()
        return (*identity, *arguments, bool(slice.parent), slice.start / 1e9, slice.end / 1e9)

    expected, actual = sorted(map(describe_event, calls)), sorted(map(describe_slice, export_slices(log)))
    assert [row[:-2] for row in actual] == [row[:-2] for row in expected]
    expected_times = [time for row in expected for time in row[-2:]]
    assert [time for row in actual for time in row[-2:]] == pytest.approx(expected_times, abs=2e-6)


COLLECTIVE_BUFFERING_SCRIPT = """
from mpi4py import MPI
rank, info = MPI.COMM_WORLD.rank, MPI.Info.Create()
info.update(romio_cb_write="enable", cb_nodes="1", cb_buffer_size="4096")
file = MPI.File.Open(MPI.COMM_WORLD, "data", MPI.MODE_CREATE | MPI.MODE_WRONLY, info)
for step in range(2):
    file.Write_at_all(8192 * (3 * step + rank), bytes(8192))
file.Write_at(99999 + rank, bytes(1))
file.Close()
"""


def test_flows_connect_a_collective_call_to_the_aggregator_writes(monkeypatch):
    monkeypatch.setenv("OMPI_MCA_io", "^ompio")
    log = record_trace(*make_launcher_command("openmpi", 3), SYSTEM_PYTHON, "-c", COLLECTIVE_BUFFERING_SCRIPT)
    flows = {
        (s.process, s.annotations["offset"]): sorted(
            (t.process, t.name, t.annotations["offset"]) for t in s.aggregator_calls
        )
        for s in export_slices(log)
        if s.aggregator_calls
    }
    assert flows == {
        (f"rank {i % 3}", 8192 * i): [("rank 0", "POSIX write", 8192 * i + part) for part in (0, 4096)]
        for i in (1, 2, 4, 5)
    }


def test_dxt_calls_nest_by_time_and_get_flows_if_all_are_collective():
    posix = [("/f", 0, [(0, 200, 1.2, 1.4), (500, 1, 3.0, 5.0), (501, 1, 4.0, 6.0)], [])]
    mpiio = [("/f", rank, [(100 * rank, 100, 1.0, 2.0)], []) for rank in range(3)]
    counters = {"MPI-IO": [logs.make_record("MPI-IO", 4, -1, COLL_WRITES=3)]}
    slices = export_slices(write_dxt_log(posix, 3, mpiio, modules=counters))
    assert [(s.track, s.parent and s.parent.name) for s in slices if s.name == "POSIX write"] == [
        ("thread 0", "MPI-IO collective write"),
        ("thread 0", None),
        ("thread 0, overlapping", None),
    ]
    assert [(s.process, len(s.aggregator_calls)) for s in slices if s.aggregator_calls] == [("rank 1", 1)]


def test_long_names_filters_and_a_log_without_a_trace():
    long_name = b"/\xff\x1b" + b"n" * 3000
    log = write_dxt_log(
        [(name, rank, [(0, 1, 1.0, 2.0)], []) for name in (long_name, "/b") for rank in (0, 1)], 2
    )
    assert Counter(s.annotations["file"] for s in export_slices(log)) == {
        "/\\xff\\x1b" + "n" * 3000: 2,
        "/b": 2,
    }
    assert [(s.process, s.annotations["file"]) for s in export_slices(log, "--rank", 1, "--name", "^/b")] == [
        ("rank 1", "/b")
    ]
    untraced = logs.write_synthetic_log("untraced.darshan", {})
    assert (
        "no trace"
        in run_command(DARSHAN, "export", "-f", "perfetto", "-o", "output", untraced, status=1).stderr
    )
    assert not Path("output").exists()
