// Finds the binaries, which come in a package of their own for each platform.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const PLATFORM_PACKAGE = `gates-cli-${process.platform}-${process.arch}`;

/** The path of one of our binaries. It throws if this platform's package is not installed. */
export function findBinary(name: "gates" | "gates-hook" = "gates"): string {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  try {
    return createRequire(import.meta.url).resolve(`${PLATFORM_PACKAGE}/bin/${file}`);
  } catch {
    throw new Error(
      `${PLATFORM_PACKAGE} is not installed; install its tarball from the same release as gates-cli`,
    );
  }
}

/** Runs a binary in place of this process, or exits with `failure` if it cannot start. */
export function launch(name: "gates" | "gates-hook", failure: number): void {
  const fail = (error: unknown) => {
    console.error(`${name}: ${error instanceof Error ? error.message : error}`);
    process.exitCode = failure;
  };
  try {
    const child = spawn(findBinary(name), process.argv.slice(2), { stdio: "inherit" });
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      // A terminal sends Ctrl-C to the child too, which would take a second one for impatience.
      const hasHeard = () => signal === "SIGINT" && process.stdin.isTTY;
      process.on(signal, () => hasHeard() || child.kill(signal));
    }
    child.on("error", fail);
    child.on("exit", (status, signal) => {
      process.exitCode = status ?? 128 + (signal ? constants.signals[signal] : 0);
    });
  } catch (error) {
    fail(error);
  }
}
