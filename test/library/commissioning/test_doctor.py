"""`tendon doctor` with no robot connected."""

from examples import edited_yaml, reported
from tendon_wbc import shipped
from tendon_wbc.cli.main import main


def test_the_doctor_passes_a_fresh_checkout_and_names_a_file_that_does_not_fit(capsys, tmp_path):
    assert reported(main, capsys, "doctor")["ok"]
    other = edited_yaml(
        shipped.CALIBRATIONS.locate("x3-unit1"), tmp_path / "c.yaml", lambda c: c.update(robot="g1")
    )
    assert main(["doctor", "--calibration", other]) == 1
    assert "failed  files: " in capsys.readouterr().out
