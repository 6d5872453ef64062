// Run gates from Node: a thin, typed layer over `gates --json`. An unmet gate is an ordinary
// result, and a GatesError means that there is no verdict.

import { type CheckOptions, type CiOptions, call, type Options } from "./call.js";
import type { Result } from "./types.js";

export { findBinary } from "./binary.js";
export { type CheckOptions, type CiOptions, GatesError, type Options } from "./call.js";
export type * from "./types.js";

/** Runs the approved gates that are not verified, and records the evidence. */
export function check(options: CheckOptions = {}): Promise<Result> {
  return call("check", options);
}

/** Says where the gates stand, running nothing and editing no ledger. */
export function status(options: Options = {}): Promise<Result> {
  return call("status", options);
}

/** Runs every gate, on nobody's word, and writes nothing into the project. */
export function ci(options: CiOptions = {}): Promise<Result> {
  return call("ci", options);
}
