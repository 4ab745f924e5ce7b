"""Reading and writing YAML and array files, and what is said about a bad one."""

import numpy as np
import pytest

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create, read_arrays, read_yaml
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
