"""A bag that was cut gives every complete record, and one that was damaged says so."""

import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType

from examples import refusal, reported, run
from recordings import (
    CHUNK,
    chunk_sizes,
    contents,
    rows,
    rows_by_mcap,
    rows_by_rosbags,
    spans,
    written_by_mcap,
    written_without_chunks,
)
from tendon_wbc.cli.main import main
from tendon_wbc.errors import InputError
from tendon_wbc.recording.output import McapOutput
from tendon_wbc.recording.reader import Bag, bags_in
from tendon_wbc.recording.records import ScanFindings
from tendon_wbc.recording.summary import BagSummary
from tendon_wbc.transport import topics

RECORDING = """
import itertools, pathlib, sys, time
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.signals import Event
from tendon_wbc.transport import cdr, topics

bag = BagWriter(pathlib.Path(sys.argv[1]), [topics.EVENTS])
for tick in itertools.count():
    bag.write(topics.EVENTS, tick, cdr.encode(Event(1, tick, "stale", "x" * (tick * 37 % 3000))))
    if tick % 8 == 0:
        time.sleep(0.001)
"""


class SampleFile:
    """An intact MCAP file, the byte spans of its messages, and a place for altered copies."""

    def __init__(self, file, scratch):
        self.content, self.rows = file.read_bytes(), rows_by_mcap(file)
        self.messages = spans(self.content)
        self._scratch = scratch / "changed.mcap"

    def changed(self, content):
        self._scratch.write_bytes(content)
        return self._scratch

    def near_an_edge(self):
        edges = st.sampled_from([0, *(end for _, end in self.messages), len(self.content)])
        near = st.builds(lambda edge, by: edge + by, edges, st.integers(-12, 32))
        return (near | st.integers(0, len(self.content))).filter(lambda size: size >= 0)


@pytest.fixture(scope="module")
def own_records(bag):
    """The records of a run, without their standard copies."""
    return [record for record in Bag(bag).records() if record.topic]


@pytest.fixture(scope="module")
def recorded(bag, tmp_path_factory):
    """A file as our recorder writes it. Its chunks end by size alone, and not by the clock."""
    folder = tmp_path_factory.mktemp("recorded")
    records = list(Bag(bag).records())
    with closing(McapOutput(folder / "run", sealed=True)) as output:
        output.flush()
        for record in records:
            output.declare(record.channel)
        for record in records:
            output.add(record)
        output.finish({})
    sample = SampleFile(output.path, folder)
    sample.chunks, sample.sizes = spans(sample.content, CHUNK), chunk_sizes(sample.content)
    sample.seal_ends = [end for _, end in spans(sample.content, 0x80)]
    return sample


@pytest.fixture(scope="module")
def sealed(own_records, tmp_path_factory):
    """A file as our earlier releases wrote it, with seals and no chunks."""
    folder = tmp_path_factory.mktemp("sealed")
    return SampleFile(written_without_chunks(own_records, folder / "a.mcap"), folder)


@pytest.fixture(scope="module", params=CompressionType)
def chunked(request, own_records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chunked")
    options = {"chunk_size": 40_000, "compression": request.param}
    sample = SampleFile(written_by_mcap(own_records, folder / "a.mcap", **options), folder)
    sample.compression = request.param
    return sample


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


def test_a_chunk_of_a_recording_holds_a_few_ticks(recorded):
    assert len(recorded.chunks) >= 10  # The run has 50 ticks.
    assert max(recorded.sizes) <= 5 * len(recorded.rows) / 50


@pytest.mark.parametrize(
    "tail", [b"", b"\0", bytes(9), bytes(100_000), b"\xa7garbage" * 500], ids=len
)
def test_a_cut_recording_gives_exactly_its_complete_chunks(recorded, tail):
    edges = [edge for span in recorded.chunks[:2] for edge in span] + recorded.seal_ends[2:4]
    sizes = [edge + by for edge in edges for by in (-9, -1, 0, 1, 9, 30)]
    sizes += [int(share * len(recorded.content)) for share in np.linspace(0.1, 0.99, 12)]
    for size in sizes:
        content = recorded.content[:size] + tail
        intact = [content[:end] == recorded.content[:end] for _, end in recorded.chunks]
        findings = ScanFindings(tolerant=True)
        saved = rows(recorded.changed(content), findings)
        # Garbage inside a seal cannot be told from damage to the chunk that the seal covers.
        complete = sum(intact) - len(findings.damage)
        assert saved == recorded.rows[: sum(recorded.sizes[:complete])]
        assert any(tail) or not findings.damage


@pytest.mark.parametrize("closed", [True, False])
def test_any_changed_bit_of_a_recording_is_found_and_costs_one_chunk(recorded, closed):
    content = recorded.content if closed else recorded.content[: recorded.seal_ends[6]]
    whole = rows(recorded.changed(content))
    (start, end), seal_end = recorded.chunks[1], recorded.seal_ends[3]
    # These are the chunk's head, its packed messages, their index, and the seal.
    places = [*range(start, start + 60), *range(start, end, 999), *range(end, end + 16)]
    for at in [*places, *range(seal_end - 24, seal_end)][closed::2]:
        changed = bytearray(content)
        changed[at] ^= 1 << at % 8
        findings = ScanFindings(tolerant=True)
        saved = rows(recorded.changed(changed), findings)
        assert findings.damage, at
        # If the seal itself cannot be found, the next chunk cannot be verified either.
        following = [sum(recorded.sizes[:k]) for k in ((2, 3) if at >= seal_end - 21 else (2,))]
        assert saved in [whole[: recorded.sizes[0]] + whole[first:] for first in following]
    with pytest.raises(InputError, match=r"damaged between bytes .* `tendon bag repair`"):
        rows(recorded.changed(changed))


def test_a_damaged_declaration_costs_only_its_own_topic(recorded):
    content = bytearray(recorded.content[: recorded.seal_ends[6]])
    whole = rows(recorded.changed(content))
    last_declaration, _ = spans(content, 0x04)[-1]
    content[last_declaration] = 0
    findings = ScanFindings(tolerant=True)
    saved = rows(recorded.changed(content), findings)
    (lost_topic,) = {name for name, _, _ in whole} - {name for name, _, _ in saved}
    assert findings.damage
    assert saved == [row for row in whole if row[0] != lost_topic]


def test_a_damaged_index_costs_no_message(recorded):
    start, _ = spans(recorded.content, 0x08)[3]
    for at in (start + 3, start + 20):
        content, findings = bytearray(recorded.content), ScanFindings()
        content[at] ^= 1
        assert rows(recorded.changed(content), findings) == recorded.rows
        assert findings.missing == {"index"}


@settings(max_examples=120)
@given(st.data())
def test_a_cut_file_gives_exactly_its_complete_messages(sealed, data):
    size = data.draw(sealed.near_an_edge())
    complete = sum(end <= size for _, end in sealed.messages)
    assert rows(sealed.changed(sealed.content[:size])) == sealed.rows[:complete]


@settings(max_examples=120)
@given(st.data(), st.sampled_from([1, 8, 9, 512, 100_000]))
def test_a_tail_of_zeros_is_never_taken_for_data(sealed, data, zeros):
    content = sealed.content[: data.draw(sealed.near_an_edge())]
    saved = rows(sealed.changed(content + bytes(zeros)))
    certain = sum(end <= len(content.rstrip(b"\0")) for _, end in sealed.messages)
    assert saved[:certain] == sealed.rows[:certain]
    # Zeros that end exactly where a message does cannot be told from the message's last bytes.
    assert len(saved) == certain or sealed.messages[certain][1] == len(content) + zeros


def test_a_killed_recorders_last_message_outlives_a_tail_of_zeros(sealed):
    ends_in_zero = sealed.rows[-1][2].endswith(b"\0")
    seal = next(
        end for start, end in spans(sealed.content, 0x80) if start >= sealed.messages[-1][1]
    )
    assert ends_in_zero
    assert rows(sealed.changed(sealed.content[:seal] + bytes(4096))) == sealed.rows


def test_a_tail_of_garbage_is_left_out(sealed):
    start, end = sealed.messages[100]
    garbage = np.random.default_rng(0).bytes(5000)
    assert rows(sealed.changed(sealed.content[: (start + end) // 2] + garbage)) == sealed.rows[:100]


@settings(max_examples=100)
@given(st.data(), st.booleans(), st.integers(0, 7), st.sampled_from([0, 0, 600, 5000]))
def test_damage_is_refused_and_the_rest_is_saved(sealed, data, closed, bit, zeros):
    content = bytearray(sealed.content if closed else sealed.content[: sealed.messages[-1][1]])
    start, end = data.draw(st.sampled_from(sealed.messages[:-60]))
    at = data.draw(st.integers(start, start + 31) | st.integers(start, end - 1))
    content[at : at + (zeros or 1)] = bytes(zeros) or [content[at] ^ 1 << bit]
    if content == sealed.content[: len(content)]:
        return
    file, findings = sealed.changed(content), ScanFindings(tolerant=True)
    with pytest.raises(InputError, match=r"damaged between bytes .* `tendon bag repair`"):
        rows(file)
    saved = rows(file, findings)
    assert findings.damage
    assert is_subsequence(saved, sealed.rows)
    assert len(sealed.rows) - 50 < len(saved) < len(sealed.rows)


@given(st.data(), st.sampled_from([0, 4096]))
def test_a_cut_chunked_file_gives_a_beginning(chunked, data, zeros):
    size = data.draw(st.integers(0, len(chunked.content)))
    saved = rows(chunked.changed(chunked.content[:size] + bytes(zeros)))
    assert saved == chunked.rows[: len(saved)]
    whole = max((end for _, end in spans(chunked.content[:size], CHUNK)), default=0)
    assert len(saved) >= len(rows(chunked.changed(chunked.content[:whole])))
    if chunked.compression == CompressionType.NONE and len(saved) < len(chunked.rows):
        _, time_ns, following = chunked.rows[len(saved)]
        stamped = 2 * time_ns.to_bytes(8, "little") + following
        copies = saved.count(chunked.rows[len(saved)]) + sum(
            row[1:] == (time_ns, following) and row != chunked.rows[len(saved)] for row in saved
        )
        assert chunked.content[:size].rstrip(b"\0").count(stamped) == copies


def test_a_file_cut_after_a_chunk_gives_all_of_it(chunked):
    _, end = spans(chunked.content, CHUNK)[-1]
    assert rows(chunked.changed(chunked.content[:end])) == chunked.rows


@given(st.data(), st.booleans())
def test_a_damaged_chunk_is_never_passed(chunked, data, closed):
    chunks = spans(chunked.content, CHUNK)
    start, end = data.draw(st.sampled_from(chunks[0 if closed else 1 : -2]))
    content = bytearray(chunked.content if closed else chunked.content[: chunks[-1][1]])
    content[data.draw(st.integers(start, start + 8) | st.integers(start + 25, end - 1))] ^= 0x10
    findings = ScanFindings(tolerant=True)
    saved = rows(chunked.changed(content), findings)
    assert findings.damage or saved == chunked.rows
    assert is_subsequence(saved, chunked.rows)
    assert len(saved) > len(chunked.rows) - 30


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_writer_leaves_every_complete_message(tmp_path, seed):
    rng, file = np.random.default_rng(seed), tmp_path / "bag" / "bag_0.mcap"
    enough = rng.integers(3_000, 30_000)
    with subprocess.Popen([sys.executable, "-c", RECORDING, file.parent]) as writer:
        try:
            while not (file.exists() and file.stat().st_size > enough):
                assert writer.poll() is None
                time.sleep(0.005)
            time.sleep(rng.uniform(0.0, 0.05))
        finally:
            writer.kill()
    ticks = [event.tick for event in Bag(file.parent).read(topics.EVENTS)]
    assert ticks == list(range(sum(chunk_sizes(file.read_bytes()))))
    summary = BagSummary(Bag(file.parent)).content()
    assert (summary["missing"], summary["lost"]) == (["footer", "index", "metadata.yaml"], 0)


@pytest.fixture
def crashed(recorded, tmp_path):
    """A bag that was cut 10 bytes into its ninth chunk."""
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "run_0.mcap").write_bytes(recorded.content[: recorded.chunks[8][0] + 10])
    return tmp_path / "run"


def test_info_says_what_a_crash_took(crashed, recorded, capsys):
    summary = reported(main, capsys, "bag", "info", crashed)
    kept = sum(recorded.sizes[:8])
    assert (summary["messages"], summary["whole"], summary["damage"]) == (kept, False, [])
    assert summary["missing"] == ["footer", "index", "metadata.yaml"]
    assert 0 < summary["cut_bytes"] <= 10
    assert main(["bag", "info", str(crashed)]) == 0
    text = capsys.readouterr().out
    assert "missing: footer, index, metadata.yaml" in text
    assert "robot: x3" in text
    assert "mapping=on" in text


def test_a_repair_is_whole_and_leaves_the_original(crashed, recorded, capsys):
    kept = recorded.rows[: sum(recorded.sizes[:8])]
    before, out = contents(crashed), crashed.with_name("run-repaired")
    assert reported(main, capsys, "bag", "repair", crashed)["out"] == str(out)
    assert rows_by_mcap(out / "run-repaired_0.mcap") == kept
    assert sorted(rows_by_rosbags(out)) == sorted(kept)
    summary = reported(main, capsys, "bag", "info", out)
    assert (summary["whole"], summary["missing"], summary["lost"]) == (True, [], 0)
    assert "footer" in summary["repaired"][0]
    assert [listed.path for listed in bags_in(crashed.parent)] == [out]

    written = contents(out)
    assert "already exists" in refusal(main, capsys, "bag", "repair", crashed)
    assert "already exists" in refusal(main, capsys, "bag", "repair", out, "--out", crashed)
    assert "inside" in refusal(main, capsys, "bag", "repair", crashed, "--out", crashed / "new")
    assert (contents(crashed), contents(out)) == (before, written)


def test_what_damage_took_counts_as_lost_after_the_repair(crashed, recorded, capsys):
    own_before = sum(record.topic is not None for record in Bag(crashed).records())
    file = crashed / "run_0.mcap"
    content = bytearray(file.read_bytes())
    start = recorded.chunks[3][0] + 100
    content[start : start + 4096] = bytes(4096)
    file.write_bytes(content)
    assert "tendon bag repair" in refusal(
        main, capsys, "view", crashed, "--out", file.stem + ".gif"
    )
    out = reported(main, capsys, "bag", "repair", crashed)["out"]
    summary = reported(main, capsys, "bag", "info", out)
    assert (
        0
        < summary["lost"]
        == own_before - sum(r.topic is not None for r in Bag(Path(out)).records())
    )
    assert "damaged between bytes" in summary["repaired"][-1]


def test_an_empty_bag_is_not_repaired(tmp_path, capsys):
    (tmp_path / "a_0.mcap").touch()
    assert reported(main, capsys, "bag", "info", tmp_path)["messages"] == 0
    assert "nothing to save" in refusal(main, capsys, "bag", "repair", tmp_path / "a_0.mcap")
    assert [file.name for file in tmp_path.iterdir()] == ["a_0.mcap"]


@pytest.mark.parametrize("closed", [True, False])
def test_a_damaged_length_costs_only_its_own_span(sealed, tmp_path, closed):
    content = bytearray(sealed.content)
    messages = spans(bytes(content))
    content[messages[20][0] + 3] ^= 0b100  # 256 kB longer, which still lies inside the file.
    (file := tmp_path / "bag.mcap").write_bytes(content if closed else content[: messages[-1][1]])
    summary = BagSummary(Bag(file)).content()
    assert len(summary["damage"]) == 1
    assert summary["messages"] > len(messages) - 40


def test_a_repaired_copy_stands_for_its_own_original_and_no_other(bag, tmp_path, capsys):
    shutil.copytree(bag, tmp_path / "walk")
    shutil.copytree(bag, tmp_path / ".walk-repaired.half")
    reported(main, capsys, "bag", "repair", tmp_path / "walk")
    assert [listed.path.name for listed in bags_in(tmp_path)] == ["walk-repaired"]
    shutil.rmtree(tmp_path / "walk")
    run(seconds=0.1, record=str(tmp_path / "walk"))
    assert [listed.path.name for listed in bags_in(tmp_path)] == ["walk", "walk-repaired"]


def test_the_repair_of_one_file_lies_beside_its_bag(bag, tmp_path, capsys):
    before = sorted(shutil.copytree(bag, tmp_path / "run").iterdir())
    summary = reported(main, capsys, "bag", "repair", tmp_path / "run" / "run_0.mcap")
    assert summary["out"] == str(tmp_path / "run_0-repaired")
    assert sorted((tmp_path / "run").iterdir()) == before
