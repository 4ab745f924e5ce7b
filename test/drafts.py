"""Small models for `tendon robot init`, and a way to run it on them."""

from examples import refusal, reported
from tendon_wbc.cli.main import main
from tendon_wbc.robot.description import Robot

ARM = """<mujoco><compiler angle="radian"/>
  <worldbody><body name="mount" pos="0 0 1"><geom type="box" size="0.04 0.04 0.02"/>
    <body name="upper" pos="0 0 -0.1"><joint name="a" axis="0 1 0" range="-1.4 1.4"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.25" size="0.02" mass="0.8"/>
      <body name="lower" pos="0 0 -0.3"><joint name="b" axis="0 1 0" range="-2 0.5"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.25" size="0.02" mass="0.5"/>
        <!-- tool -->
      </body></body></body></worldbody>
</mujoco>"""


def arm(sections="", tool=""):
    """Return the MJCF of a hanging arm, with more sections, and more elements in its last link."""
    return ARM.replace("</mujoco>", f"{sections}</mujoco>").replace("<!-- tool -->", tool)


class Drafter:
    """Runs `tendon robot init` on a model's text, in a folder of its own."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.out = folder / "out" / "mine.yaml"

    def _words(self, text, name, options):
        model = self.folder / name
        model.parent.mkdir(parents=True, exist_ok=True)
        model.write_text(text, encoding="utf-8")
        return "robot", "init", model, "--out", self.out, *options

    def __call__(self, text, *options, name="model.xml"):
        """Return the robot as it loads, and keep the report's `guessed` keys and its `notes`."""
        self.report = reported(main, self._capsys, *self._words(text, name, options))
        self.guessed = {".".join(guess["key"]) for guess in self.report["guesses"]}
        self.notes = "\n".join(self.report["notes"])
        return Robot.load(self.out)

    def refusal(self, text, *options, name="model.xml"):
        """Return the message, having checked that nothing was written or changed."""
        words = self._words(text, name, options)
        before = self._files()
        message = refusal(main, self._capsys, *words)
        assert self._files() == before
        return message

    def _files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
