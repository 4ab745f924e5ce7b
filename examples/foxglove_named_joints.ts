// A Foxglove user script that lets plots select joints by name, as in
// /named/joint_states.joints[:]{name=="left_knee_joint"}.position
// It has been run in Node.js, but not in Foxglove itself.
import { Input } from "./types";

export const inputs = ["/joint_states"];
export const output = "/named/joint_states";
type Joint = { name: string; position: number; velocity: number; effort: number };

export default function script(event: Input<"/joint_states">): { joints: Joint[] } {
  const { name, position, velocity, effort } = event.message;
  const joints = name.map((joint, k) => (
    { name: joint, position: position[k] ?? NaN, velocity: velocity[k] ?? NaN, effort: effort[k] ?? NaN }
  ));
  return { joints };
}
