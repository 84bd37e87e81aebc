import { spawn } from "node:child_process"
import { availableParallelism, homedir } from "node:os"
import type { Boot } from "../abi.gen.ts"

export const WINDOWS = process.platform === "win32"

/** A native path as the engine wants it. Windows takes forward slashes too, so there is no way back. */
export function slashed(path: string): string {
  return WINDOWS ? path.replaceAll("\\", "/") : path
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message
  return (typeof message === "string" ? message : String(error)) || "unknown error"
}

export function boot(): Boot {
  return {
    seed: crypto.randomUUID(),
    pid: process.pid,
    cpus: availableParallelism(),
    platform: process.platform,
    home: slashed(homedir()),
    env: { ...process.env } as Record<string, string>,
  }
}

/** Signals a program that leads a process group, and all that it started. */
export function signalTree(pid: number, signal: "SIGTERM" | "SIGKILL"): void {
  if (WINDOWS) {
    spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true }).on("error", () => {})
    return
  }
  try {
    process.kill(-pid, signal)
  } catch {
    // The group is gone already.
  }
}

/**
 * Frees this thread's garbage soon. Bun collects when JavaScript allocates, so an idle
 * thread would keep a module's bytes, or a whole module, for ever.
 */
export function collectSoon(): void {
  const { Bun } = globalThis as { Bun?: { gc(full: boolean): void } }
  if (Bun) setTimeout(() => Bun.gc(true), 500).unref()
}

/** A switch that one thread throws and others see at once, even in the middle of a wasm call. */
export type Flag = Int32Array<SharedArrayBuffer>
export const newFlag = (): Flag => new Int32Array(new SharedArrayBuffer(4))
export const raise = (flag: Flag): void => void Atomics.store(flag, 0, 1)
export const raised = (flag: Flag): boolean => Atomics.load(flag, 0) !== 0

/** This process's environment with some changes. An empty value removes its name, unless `keepsEmpty`. */
export function changedEnv(changes: Record<string, string> = {}, keepsEmpty = false): NodeJS.ProcessEnv {
  const env = { ...process.env }
  for (const [name, value] of Object.entries(changes)) {
    if (value === "" && !keepsEmpty) delete env[name]
    else env[name] = value
  }
  return env
}
