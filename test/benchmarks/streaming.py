"""Measures how well the robot follows a live reference, on the `tendon` plant with Mapping ON.

    PYTHONPATH=test python test/benchmarks/streaming.py graph|cuts|walking CLIPS_FOLDER

graph    plays 20 clips through one process per node in real time, from files and then streamed
cuts     cuts the stream of a walk or a dance at a random moment, 100 times for each kind of clip
walking  follows velocity commands, and two minutes of random sticks on each of five seeds
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

import streams
from tendon_wbc import shipped
from tendon_wbc.evaluation.playback import PlaybackMonitor
from tendon_wbc.motion import clip
from tendon_wbc.motion.clip_sender import StreamConditions
from tendon_wbc.transport import topics

JITTER_MS, LOSS = 40, 0.05
GRAPH_CLIPS, CUTS = 20, 100


def lag_ms(commands):
    """Return the delay that best explains the reference's joints by the frames that were sent."""
    sent = sorted({s.stamp_ns: s.joint_pos for c in commands for s in c.stream}.items())
    sent_s = np.array([stamp_ns - sent[0][0] for stamp_ns, _ in sent]) / 1e9
    sent_pos = np.array([joint_pos for _, joint_pos in sent])
    followed = [command for command in commands if command.in_clip]
    tick_s = np.array([command.state.time_ns - sent[0][0] for command in followed]) / 1e9
    reference = np.array([command.frame.joint_pos for command in followed])

    def error(lag_ms):
        delayed = [np.interp(tick_s - lag_ms / 1e3, sent_s, joint) for joint in sent_pos.T]
        return abs(reference - np.transpose(delayed)).mean()

    return min(range(200), key=error)


def stream_through(graph, path, seed, commands, kinematics):
    """Stream a clip with `tendon stream`, and return the cause of its failure, or None."""
    options = ["--jitter-ms", JITTER_MS, "--loss", LOSS, "--seed", seed]
    words = ["-m", "tendon_wbc", "stream", path, "--follow", "--namespace", graph.namespace]
    commands.clear()
    sender = graph.start("sender", [sys.executable, *words, *options], stdout=subprocess.PIPE)
    monitor, judged, has_followed = PlaybackMonitor(kinematics), 0, False
    while not (monitor.completed or monitor.failure):
        graph.wait(lambda judged=judged: len(commands) > judged)
        has_followed |= commands[judged].playing
        monitor.update(commands[judged], has_followed and not commands[judged].playing)
        judged += 1
    graph.wait(lambda: sender.poll() is not None)
    return monitor.failure or (sender.stdout.read().decode() if sender.returncode else None)


def through_graph(paths, kinematics):
    """The graph is started anew after each failure."""
    import rclpy

    from live_graph import LiveGraph
    from tendon_wbc_ros.transport import network, wire

    os.environ.update(network.environment("loopback"))
    rclpy.init()
    chosen = np.random.default_rng(1).choice(paths, GRAPH_CLIPS, replace=False)
    waiting = [(kind, path) for kind in ("file", "stream") for path in chosen]
    completed, lags = {"file": 0, "stream": 0}, []
    while waiting:
        with tempfile.TemporaryDirectory() as scratch:
            namespace = f"/streaming_{os.getpid()}_{len(waiting)}"
            with closing(LiveGraph(namespace, Path(scratch, "bag"))) as graph:
                commands, failure = [], None
                wire.subscribe(graph.node, topics.REFERENCE, commands.append, depth=1000)
                graph.start_process_per_node(motion=["none"], mapping="on")
                graph.wait_ticks(25)
                while waiting and not failure:
                    kind, path = waiting.pop(0)
                    if kind == "file":
                        failure = graph.result(str(path)).reason
                    else:
                        failure = stream_through(graph, path, len(waiting), commands, kinematics)
                        lags.append(lag_ms(commands))
                    completed[kind] += not failure
                    print(kind, path.stem, failure or "completed", flush=True)
    print(f"completed of {GRAPH_CLIPS}: {completed}")
    print(f"lag: median {np.median(lags):.0f} ms, from {min(lags)} to {max(lags)}")


def cuts(paths, kinematics):
    random = np.random.default_rng(1)
    kinds = {
        "shipped": [shipped.MOTIONS.locate(name) for name in ("walk", "dance")],
        "captured": [path for path in paths if path.parent.name in ("walk", "dance")],
    }
    for kind, choices in kinds.items():
        results = []
        for seed, path in enumerate(random.choice(choices, CUTS)):
            conditions = StreamConditions(jitter_s=JITTER_MS / 1e3, loss=LOSS, seed=seed)
            motion, share = clip.load(path, kinematics), random.uniform(0.05, 0.95)
            result = streams.cut_stream(motion, conditions, share, mapping="on", seed=seed)
            results.append((result.failure is None, result.moved_again))
            if result.failure:
                print(f"{path.stem} at {share:.2f}: {result.failure}")
        standing, moved = np.sum(results, axis=0)
        print(f"{kind}: {standing} of {CUTS} end standing, and {moved} move again", flush=True)


def walking(*_):
    for command in [(0.5, 0.0, 0.0), (0.0, 0.2, 0.0), (0.0, 0.0, 0.6)]:
        run = streams.walk([np.array(command)] * 600, mapping="on")
        steady = run.commands[streams.PLAY_TICK + 100 : streams.PLAY_TICK + 600]
        print(command, streams.mean_velocity(steady).round(2), run.monitor.failure or "stands")
    for seed in range(5):
        run = streams.walk(streams.random_sticks(120, seed), mapping="on", seed=seed)
        print(f"random sticks, seed {seed}: {run.monitor.failure or 'no fall'}", flush=True)


if __name__ == "__main__":
    measure = {"graph": through_graph, "cuts": cuts, "walking": walking}[sys.argv[1]]
    measure(sorted(Path(sys.argv[2]).rglob("*.npz")), streams.StreamedRun().kinematics)
