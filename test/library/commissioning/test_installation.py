"""`tendon doctor`'s checks of the interpreter, ROS and the NPU's runtime."""

import sys

import pytest

from tendon_wbc.commissioning import installation
from tendon_wbc.runtime.settings import Settings

SIMULATION, HARDWARE, NPU = Settings(), Settings(driver="droidup"), Settings(backend="rknn")


def finding(check, settings):
    findings = {result.check: result for result in installation.check_installation(settings)}
    return findings.get(check)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that puts a package's metadata in front of what is really installed."""

    def write_metadata(name, version):
        folder = tmp_path / f"{name.replace('-', '_')}-{version}.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return write_metadata


@pytest.mark.parametrize(
    ("name", "settings", "status"),
    [
        ("jazzy", HARDWARE, "ok"),
        ("kilted", HARDWARE, "warning"),
        ("humble", HARDWARE, "failed"),
        ("humble", SIMULATION, "warning"),
    ],
)
def test_the_distribution(monkeypatch, name, settings, status):
    monkeypatch.setenv("ROS_DISTRO", name)
    assert finding("distribution", settings).status == status


@pytest.mark.parametrize(
    ("version", "source", "status", "detail"),
    [
        ("7.1.3", "", "failed", "7.1.4 or later"),
        ("7.1.4", "", "ok", "7.1.4"),
        ("7.1.10", "", "ok", "7.1.10"),
        ("7.1.4", "import rclpy._built_for_another_python", "failed", "_built_for_another_python"),
    ],
)
def test_rclpy(install, tmp_path, monkeypatch, version, source, status, detail):
    (tmp_path / "rclpy" / "experimental").mkdir(parents=True)
    (tmp_path / "rclpy" / "experimental" / "events_executor.py").touch()
    (tmp_path / "rclpy" / "__init__.py").write_text(source)
    install("rclpy", version)
    result = finding("rclpy", HARDWARE)
    assert (result.status, detail in result.detail) == (status, True), result


@pytest.mark.parametrize(
    ("python", "status", "detail"),
    [
        (sys.executable, "ok", sys.executable),
        (f"{sys._base_executable} -IS", "failed", "lacks their dependencies"),
        ("/deleted/.venv/bin/python", "failed", "no longer exists"),
    ],
    ids=["this one", "bare", "deleted"],
)
def test_the_interpreter_of_the_installed_nodes(tmp_path, monkeypatch, python, status, detail):
    bridge = tmp_path / "lib" / "tendon_wbc_ros" / "motor_bridge"
    bridge.parent.mkdir(parents=True)
    bridge.write_text(f"#!{python}\n")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=":")
    result = finding("interpreter", HARDWARE)
    assert (result.status, detail in result.detail) == (status, True), result


@pytest.mark.parametrize(
    ("content", "settings", "status"),
    [
        (b"\0librknnrt version: 2.5.0 (a1b2@2026)\0", NPU, "ok"),
        (b"\0librknnrt version: 2.0.0b0 (a1b2@2024)\0", NPU, "failed"),
        (b"\0", NPU, "warning"),
        (None, NPU, "failed"),
        (None, SIMULATION, "warning"),
    ],
)
def test_librknnrt(install, tmp_path, monkeypatch, content, settings, status):
    install("rknn-toolkit-lite2", "2.5.1")
    library = tmp_path / "librknnrt.so"
    monkeypatch.setattr(installation, "RKNN_LIBRARY", library)
    if content:
        library.write_bytes(content)
    assert finding("librknnrt", settings).status == status


def test_the_npu_is_mentioned_only_where_there_is_one_or_it_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(installation, "RKNN_LIBRARY", tmp_path / "absent.so")
    monkeypatch.setattr(installation, "RKNN_PACKAGE", "absent-package")
    assert finding("librknnrt", SIMULATION) is None
    assert finding("librknnrt", NPU).status == "failed"
