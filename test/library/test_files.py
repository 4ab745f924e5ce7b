"""Reading and writing YAML and array files, and what is said about a bad one."""

import zipfile

import numpy as np
import pytest

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create, atomic_replace, parse_yaml, read_arrays, read_yaml
from tendon_wbc.sim.plant_config import PlantConfig


@pytest.mark.parametrize(
    "data",
    [
        b"format: 1\ndelay_ms: 10\n",
        b"\xef\xbb\xbfformat: 1\r\ndelay_ms: 1e1\r\n\r\n",
        "format: 1\ndelay_ms: '10'".encode("utf-16"),
    ],
)
def test_yaml_as_people_save_it(tmp_path, data):
    (tmp_path / "plant.yaml").write_bytes(data)
    assert read_yaml(PlantConfig, tmp_path / "plant.yaml").delay_ms == 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected YAML with the keys format"),
        ("format: 1\ndelay: 10", "delay: Extra inputs"),
        ("format: 1\ndelay_ms: .nan", "delay_ms: Input should be a finite number"),
        ("format: 1\ndelay_ms: 1\ndelay_ms: 2", "duplicate key"),
        ("format: 2", "format: Input should be 1"),
        ("format: [1", "not valid YAML"),
        ("delay_ms: 2024-13-45", "month must be"),
        ("%YAML 1.3\n---\nformat: 1", "version"),
        ("format: &a [*a]", "an alias contains itself"),
        pytest.param("delay_ms: " + "9" * 5000, "5000 digits", id="long number"),
        pytest.param("cables: " + "[" * 600 + "]" * 600, "nested too deeply", id="deep"),
        pytest.param(
            "a0: &a0 {k: 1}"
            + "".join(f"\na{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}" for n in range(12)),
            "aliases expand",
            id="merges",
        ),
        pytest.param("#" * 2**21, "limit of 1 MiB", id="oversized"),
    ],
)
def test_bad_yaml_names_file_and_cause(tmp_path, text, cause):
    (tmp_path / "plant.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"plant\.yaml.*{cause}"):
        read_yaml(PlantConfig, tmp_path / "plant.yaml")


@pytest.mark.parametrize(
    ("values", "cause"), [([{"a": 1}], "plain arrays"), ([np.inf], "NaN or infinity")]
)
def test_arrays_refuse_pickles_and_infinity(tmp_path, values, cause):
    np.savez(tmp_path / "a.npz", x=np.array(values))
    with pytest.raises(InputError, match=cause):
        read_arrays(tmp_path / "a.npz")


def test_a_failed_write_leaves_nothing(tmp_path):
    def write():
        with atomic_create(tmp_path / "out") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert list(tmp_path.iterdir()) == []


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="already exists"), atomic_create(tmp_path / "out"):
        pass
    assert (tmp_path / "out").read_text() == "mine"


def test_yaml_may_merge_a_mapping_that_it_named_earlier():
    assert parse_yaml(b"a: &a {k: 1}\nb: {<<: *a, j: 2}", "text")["b"] == {"k": 1, "j": 2}


def test_an_array_that_claims_more_than_its_file_holds_is_refused_unread(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**10, 100)}
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(InputError, match=r"a\.npz: .*x\.npy claims the shape \(10000000000, 100\)"):
        read_arrays(tmp_path / "a.npz")


@pytest.mark.parametrize("atomic", [atomic_create, atomic_replace])
@pytest.mark.parametrize(
    "write",
    [lambda stream: stream.write(b"x"), np.ones(10**4).tofile],
    ids=["python", "numpy"],
)
def test_a_full_disk_is_reported_with_the_users_path(tmp_path, atomic, write):
    with (
        pytest.raises(OSError, match=r"No space left|is the disk full") as raised,
        atomic(tmp_path / "out"),
        open("/dev/full", "wb") as full,
    ):
        write(full)
    assert raised.value.filename == str(tmp_path / "out")
