// Where a start finds a Standby, so that it need not wait for the engine: the one that the engine last gave
// in this directory, or else the one from the build, which is right for most who have saved no workflow.

import { createHash, randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import { mkdir, rename, rm, writeFile } from "node:fs/promises"
import { homedir } from "node:os"
import { dirname, isAbsolute, join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import type { Look, Open, Standby } from "../abi.gen.ts"
import { ENGINE } from "../host/engine.ts"
import { holds } from "../host/looks.ts"
import { slashed } from "../host/platform.ts"

/** Written by wasm/internal/standbygen. */
interface Built {
  options: string[]
  variables: string[]
  v1: Standby
  v2: Standby
}

const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32)

function xdg(variable: string, fallback: string): string {
  const given = process.env[variable] ?? ""
  return isAbsolute(given) ? resolve(given) : join(homedir(), fallback)
}

function ancestors(directory: string): string[] {
  const parent = dirname(directory)
  return parent === directory ? [directory] : [directory, ...ancestors(parent)]
}

/** Puts a folder in the place of a name such as /<data> at the start of a path. */
function placed(path: string, folders: Record<string, string>): string {
  const [, name = "", rest = ""] = /^\/<(\w+)>(.*)$/.exec(path) ?? []
  const folder = folders[name]
  return folder === undefined ? path : slashed(join(folder, rest))
}

/** One location's. */
export class Standbys {
  readonly #built: Built = JSON.parse(readFileSync(new URL("standby.json", import.meta.url), "utf8"))
  readonly #folders = {
    home: homedir(),
    data: xdg("XDG_DATA_HOME", ".local/share"),
    config: xdg("XDG_CONFIG_HOME", ".config"),
    dist: dirname(fileURLToPath(import.meta.url)),
  }
  readonly #variables = this.#built.variables.map((name) => process.env[name] ?? "")
  readonly #file: string
  /** Of all that a Standby depends on, besides its looks. */
  readonly #key: string
  #written: Promise<void> = Promise.resolve()

  constructor(private readonly open: Open) {
    const { directory, project, options, traits } = open
    const name = digest([directory, traits?.family])
    this.#file = join(xdg("XDG_CACHE_HOME", ".cache"), "opencode-weft", `${name}.json`)
    this.#key = digest([ENGINE, this.#built, this.#folders, this.#variables, directory, project, options, traits])
  }

  /** Gives one that holds. */
  recall(): Standby | undefined {
    return [this.#kept(), this.#fromBuild()].find((standby) => standby && holds(standby))
  }

  /** To lose it costs only time, so errors are ignored. */
  remember(standby: Standby): Promise<void> {
    // An agent's worktree starts only once.
    const { dataDir } = standby.surface
    if (dataDir && slashed(this.open.directory).startsWith(`${dataDir}/`)) return this.#written
    const draft = `${this.#file}.${randomUUID()}`
    this.#written = this.#written
      .then(() => mkdir(dirname(draft), { recursive: true, mode: 0o700 }))
      .then(() => writeFile(draft, JSON.stringify({ key: this.#key, standby }), { mode: 0o600 }))
      .then(() => rename(draft, this.#file))
      .catch(() => rm(draft, { force: true }).catch(() => {}))
    return this.#written
  }

  #kept(): Standby | undefined {
    try {
      const { key, standby } = JSON.parse(readFileSync(this.#file, "utf8"))
      return key === this.#key ? standby : undefined
    } catch {
      return undefined
    }
  }

  #fromBuild(): Standby | undefined {
    const { directory, options, traits } = this.open
    const given = Object.keys(JSON.parse(options) ?? {})
    if (this.#variables.some(Boolean) || given.some((name) => this.#built.options.includes(name))) return undefined
    const { surface, looks, duties, inbox, ...rest } = traits?.family === 1 ? this.#built.v1 : this.#built.v2
    const place = (path: string, ancestor = "") => placed(path, { ...this.#folders, ancestor })
    const spread = ({ op, result }: Look): Look[] =>
      [...new Set(ancestors(directory).map((ancestor) => place(op.path, ancestor)))].map((path) => ({
        op: { ...op, path },
        result,
      }))
    const skills = surface.skills.map((skill) => ({ ...skill, path: place(skill.path) }))
    return {
      ...rest,
      surface: { ...surface, skills, dataDir: place(surface.dataDir) },
      looks: looks.flatMap(spread),
      duties: duties.map((folder) => place(folder)),
      inbox: inbox && place(inbox),
    }
  }
}
