"""One small fixed-base arm, described with any ratios."""

from tendon_wbc.files import write_yaml

MJCF = """<mujoco><compiler angle="radian"/><worldbody>
  <body name="upper" pos="0 0 1"><joint name="pitch" axis="0 1 0"/>
    <geom type="capsule" fromto="0 0 0 0 0 -.2" size=".02" mass=".5"/>
    <body name="lower" pos="0 0 -.26"><joint name="roll" axis="1 0 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 -.25" size=".02" mass=".5"/>
</body></body></worldbody></mujoco>"""
MIXED = (50.0, 1 / 3)


def write_arm(folder, ratios=(1.0, 1.0), differential=False, edit=lambda content: None):
    """Write the arm's files in this folder, and return the YAML's path.

    Unless the joints are a differential, the second one's cable passes over the first.
    """
    joint = {"drive": "servo", "limits": [-1.3, 1.3], "sweep": [-0.9, 0.9], "default": 0.1}
    joints = dict(zip(("pitch", "roll"), ratios, strict=True))
    routing = {"coupling": {"roll": {"pitch": 0.4 * ratios[1]}}}
    if differential:
        routing = {"differentials": [list(joints)]}
    content = {
        "format": 1,
        "name": "geared",
        "model": "arm.xml",
        "base": "fixed",
        "drives": {"servo": {"kp": 25.0, "kd": 0.9, "torque": 10.0, "armature": 0.01}},
        "joints": {name: joint | {"ratio": ratio} for name, ratio in joints.items()},
        "chains": {"arm": {"joints": list(joints), **routing}},
    }
    edit(content)
    folder.mkdir(exist_ok=True)
    (folder / "arm.xml").write_text(MJCF)
    write_yaml(content, folder / "arm.yaml")
    return folder / "arm.yaml"
