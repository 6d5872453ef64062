// One call of the binary: its command line, and the reading of what it prints.

import { spawn } from "node:child_process";
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { findBinary } from "./binary.js";
import type { Event, Result } from "./types.js";

/** What every job takes. */
export interface Options {
  /** The project's folder. By default it is found from the current one. */
  root?: string;
  /** Ledgers or gates, as on the command line. By default, all. */
  targets?: readonly string[];
  scope?: string;
  /** A ledger's text, in place of the project's own. Nothing is then written or remembered. */
  ledger?: string;
  /** Called as each check starts and ends. */
  onEvent?: (event: Event) => void;
  /** Variables to set on top of this process's. */
  env?: Record<string, string>;
  /** Aborting it ends the running checks. */
  signal?: AbortSignal;
  binary?: string;
}

interface RunOptions extends Options {
  /** Agrees to every selected command. They run with this process's rights. */
  approve?: boolean;
  jobs?: number;
  /** Seconds for a gate with no TIMEOUT of its own. */
  timeout?: number;
  shell?: string;
  failFast?: boolean;
}

/** What `check` takes. */
export interface CheckOptions extends RunOptions {
  reverify?: boolean;
}

/** What `ci` takes. */
export interface CiOptions extends RunOptions {
  base?: string;
  recursive?: boolean;
  logs?: string;
  markdown?: string;
  junit?: string;
}

/** There is no verdict: a ledger has errors, an option is wrong, or gates could not run. */
export class GatesError extends Error {
  override name = "GatesError";
  /** The diagnostics and the feedback, if gates got far enough to give them. */
  readonly result?: Result;

  constructor(message: string, result?: Result) {
    super(message);
    this.result = result;
  }
}

type Job = "check" | "status" | "ci";

export async function call(job: Job, { ledger, ...options }: CheckOptions): Promise<Result> {
  if (ledger === undefined) {
    return run(job, options, "");
  }
  const folder = await realpath(await mkdtemp(join(tmpdir(), "gates-")));
  try {
    const path = join(folder, "GATES.md");
    await writeFile(path, ledger);
    const targets = options.targets?.length ? options.targets.map((id) => `${path}:${id}`) : [path];
    const placed = { ...options, root: options.root ?? ".", targets, reverify: false };
    const shown = JSON.stringify(`${folder.replaceAll("\\", "/")}/`).slice(1, -1);
    // `ci` is the job that keeps no records, and it always runs every gate.
    return await (job === "status" ? run(job, placed, shown) : run("ci", placed, shown, "--cwd=."));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** `hidden` is a folder to leave out of the paths in the result. */
async function run(job: Job, options: Options, hidden: string, ...more: string[]): Promise<Result> {
  const { targets = [], onEvent, env, signal, binary, ...flags } = options;
  signal?.throwIfAborted();
  const spelled = Object.entries({ ...flags, events: onEvent !== undefined })
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) => {
      const flag = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
      return value === true ? flag : `${flag}=${value}`;
    });
  const args = [job, "--json", ...spelled, ...more, "--", ...targets];
  const child = spawn(binary ?? ownBinary(), args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
  });
  let failure: Error | undefined;
  child.on("error", (error) => {
    failure = error;
  });
  const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
  const stderr = text(child.stderr);
  let last = "";
  try {
    for await (const printed of createInterface({ input: child.stdout })) {
      const line = hidden ? printed.replaceAll(hidden, "") : printed;
      if (onEvent && line.startsWith('{"schema":1,"event":')) {
        onEvent(JSON.parse(line));
      } else {
        last = line;
      }
    }
  } catch (error) {
    child.kill();
    throw error;
  }
  const status = await closed;
  signal?.throwIfAborted();
  if (failure) {
    throw new GatesError(`cannot run gates: ${failure.message}`);
  }
  return resultOf(last, status, await stderr);
}

function ownBinary(): string {
  try {
    return findBinary();
  } catch (error) {
    throw new GatesError(`${(error as Error).message}, or pass \`binary\``);
  }
}

function resultOf(line: string, status: number | null, stderr: string): Result {
  let result: Result;
  try {
    result = JSON.parse(line);
  } catch {
    throw new GatesError(`gates ended with status ${status} and no result: ${stderr.trim()}`);
  }
  if (status === 0 || status === 1) {
    return result;
  }
  const errors = result.diagnostics
    .filter(({ level }) => level === "error")
    .map(({ file, line, message, help }) => {
      return `${line ? `${file}:${line}: ` : ""}${message}${help ? ` (${help})` : ""}`;
    });
  throw new GatesError(errors.join("\n") || `gates ended with status ${status}`, result);
}
