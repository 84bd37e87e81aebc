#!/usr/bin/env node
// The weft command. The engine parses the arguments and writes every line.
import { isatty } from "node:tty"
import { fileURLToPath } from "node:url"
import { setFlagsFromString } from "node:v8"
import { version } from "../package.json"
import type { Effect } from "./abi.gen.ts"
import { Run } from "./command/run.ts"
import { conform } from "./host/conform.ts"
import { Driver } from "./host/driver.ts"
import { boot, messageOf, newFlag, raise, signalTree, slashed } from "./host/platform.ts"

const { stdout, stderr } = process
const halt = newFlag()
const programs = new Set<number>()
const run = new Run()
let driver: Driver | undefined
let written: Promise<unknown> = Promise.resolve()
let lostOutput = false
let exiting = false

function print(stream: NodeJS.WriteStream, text: string | Uint8Array): void {
  const earlier = written
  written = new Promise((resolve) => stream.write(text, resolve)).then(() => earlier)
}

/** Exits once the output has left the process: process.exit drops what a pipe has not yet taken. */
async function exit(code: number): Promise<void> {
  if (exiting) return
  exiting = true
  driver?.stop()
  await written
  // A failed write is reported after its callback.
  await new Promise((resolve) => setImmediate(resolve))
  await written
  process.exit(lostOutput ? code || 1 : code)
}

function fail(reason: string): void {
  if (!exiting) print(stderr, `weft: ${reason.split("\n").slice(0, 2).join(": ")}\n`)
  void exit(1)
}

function carry(effects: Effect[]): void {
  for (const effect of effects) {
    if (effect.print) print(effect.print.stderr ? stderr : stdout, effect.print.data ?? effect.print.text)
    else if (effect.exit) void exit(effect.exit.code)
    else
      void run.carry(effect).then((outcome) => driver?.push([conform({ reply: { id: effect.id ?? 0, ...outcome } })]))
  }
}

function main(): void {
  // V8 optimises so eagerly that compiling costs a short command three times its own work.
  if (!process.versions.bun) setFlagsFromString("--wasm-tiering-budget=1000000000")
  const terminal = {
    args: process.argv.slice(2),
    directory: slashed(process.cwd()),
    version,
    stdoutTTY: stdout.isTTY === true,
    stderrTTY: stderr.isTTY === true,
    columns: stdout.columns || stderr.columns || 0,
    stdinTTY: isatty(0),
    rows: stderr.rows || 0,
    dist: slashed(fileURLToPath(new URL(".", import.meta.url))),
  }
  driver = new Driver({
    halt,
    effects: carry,
    program: (pid, running) => (running ? programs.add(pid) : programs.delete(pid)),
    crashed: (reason) => fail(`internal error: ${reason}`),
  })
  driver.push([conform({ boot: { ...boot(), terminal } })])
}

// A reader that has gone, as `head` does, is no failure. Outside `weft run`, SIGINT keeps its default, which works in mid-call too.
stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE" || lostOutput) return
  lostOutput = true
  print(stderr, `weft: cannot write the output: ${error.message}\n`)
})
stderr.on("error", () => {})
process.on("uncaughtException", (error) => fail(messageOf(error)))
process.on("beforeExit", () => fail("internal error: the command ended without a result"))
process.on("exit", () => {
  raise(halt)
  for (const pid of programs) signalTree(pid, "SIGKILL")
})

try {
  main()
} catch (error) {
  fail(messageOf(error))
}
