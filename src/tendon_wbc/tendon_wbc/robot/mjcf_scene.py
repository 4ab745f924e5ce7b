"""Removes whatever an MJCF has besides the robot, and gives the robot our floor."""

import mujoco

FLOOR = "tendon_floor"
FLOOR_ONLY_GROUP = 2**30
"""A collision group that nothing but our floor is in."""
GROUND_TYPES = (mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_HFIELD)
GROUND_NAMES = ("floor", "ground")


def remove_scenery(spec: mujoco.MjSpec, links: list[mujoco.MjsBody]) -> list[str]:
    """Delete the ground, and every tree of bodies that holds none of the robot's `links`.

    Return a note on the deleted obstacles that the robot could have touched, except a flat floor.
    """
    bases = []
    for base in links:
        while base.parent.name != spec.worldbody.name:
            base = base.parent
        bases.append(base)
    objects = [body for body in spec.worldbody.bodies if body not in bases]
    geoms = [*spec.worldbody.geoms, *(geom for body in objects for geom in body.find_all("geom"))]
    paired = paired_geoms(spec)
    obstacles = [
        geom.name or geom.parent.name
        for geom in geoms
        if can_collide(geom, paired) and geom.type != mujoco.mjtGeom.mjGEOM_PLANE
    ]
    _move_ground_pairs(spec, {geom.name: geom for geom in geoms})
    for element in [*spec.worldbody.geoms, *objects]:
        spec.delete(element)
    if not obstacles:
        return []
    return [f"the MJCF's scenery is left out: {', '.join(dict.fromkeys(obstacles))}"]


def add_floor(spec: mujoco.MjSpec) -> None:
    """Add a plane at a height of 0, which every geom that collides can touch."""
    every_group = 2**31 - 1
    spec.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        contype=every_group,
        conaffinity=every_group,
    )


def paired_geoms(spec: mujoco.MjSpec) -> set[str]:
    """Return the names of the geoms in contact pairs, which collide whatever their groups say."""
    return {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}


def can_collide(geom: mujoco.MjsGeom, paired: set[str]) -> bool:
    """Return whether a geom is in a collision group, or among its spec's `paired_geoms`."""
    return bool(geom.contype or geom.conaffinity or geom.name in paired)


def _move_ground_pairs(spec: mujoco.MjSpec, scenery: dict[str, mujoco.MjsGeom]) -> None:
    """Delete the contact pairs with the scenery, and let those with its ground act on our floor.

    The robot's geom takes over the pair's parameters. The contact is the same, and whatever sets
    the friction of geoms, as the randomisation does, also reaches it. A robot's file may pair its
    geoms with a floor that only the vendor's scene file defines.
    """
    undefined = paired_geoms(spec) - {geom.name for geom in spec.geoms}
    ground = {name for name in (*scenery, *undefined) if name.lower() in GROUND_NAMES}
    ground |= {name for name, geom in scenery.items() if geom.type in GROUND_TYPES}
    outside = ground | scenery.keys()
    moved: set[str] = set()
    for pair in list(spec.pairs):
        names = {pair.geomname1, pair.geomname2}
        if names.isdisjoint(outside):
            continue
        if names & ground:
            for name in names - outside - moved:
                _take_over_contact(pair, spec.geom(name))
                moved.add(name)
        spec.delete(pair)


def _take_over_contact(pair: mujoco.MjsPair, geom: mujoco.MjsGeom) -> None:
    """Let a geom collide with our floor, with the contact parameters of this pair."""
    if not (geom.contype or geom.conaffinity):
        geom.contype = FLOOR_ONLY_GROUP
    geom.priority = max(geom.priority, 1)  # Its parameters then win over the floor's.
    sliding, _, torsional, rolling, _ = pair.friction
    geom.friction = [sliding, torsional, rolling]
    geom.condim, geom.solref, geom.solimp = pair.condim, pair.solref, pair.solimp
