import * as fs from "node:fs"
import { isAbsolute } from "node:path"
import type { Mirror, MirrorPair } from "../abi.gen.ts"
import { slashed } from "./platform.ts"

/** One path that has yet to be mirrored. */
export interface Item extends MirrorPair {
  /** How many folders lie above it within its pair. */
  depth: number
  /** Nothing is at `to`. */
  free: boolean
  /** A folder above it has been moved, which leaves no mark on the files. */
  moved?: boolean
}

/** Some of a Mirror's work. */
export interface Slice extends Pick<Mirror, "skip" | "since" | "report"> {
  items: Item[]
}

/** What came of a Slice: a part of the MirrorResult, and the work that is left. */
export interface Progress {
  items: Item[]
  links: MirrorPair[]
  copied: string[]
  unread: string[]
  error?: string
}

const { COPYFILE_EXCL, COPYFILE_FICLONE, R_OK } = fs.constants
const IF_THERE = { throwIfNoEntry: false } as const
const OWNER = 0o700

/** Works on a slice until it is done or its time is up. */
export class Copier {
  readonly #progress: Progress
  readonly #skip: Set<string>
  readonly #since: number
  readonly #report: RegExp | undefined

  constructor({ items, skip, since = 0, report }: Slice) {
    this.#progress = { items, links: [], copied: [], unread: [] }
    this.#skip = new Set(skip)
    this.#since = since
    this.#report = report ? new RegExp(report) : undefined
  }

  work(ms: number): Progress {
    const { items } = this.#progress
    const end = performance.now() + ms
    for (let item = items.pop(); item; item = performance.now() < end ? items.pop() : undefined) {
      try {
        if (!this.#skip.has(item.to)) this.#mirror(item)
      } catch (error) {
        this.#excuse(item, error)
      }
    }
    return this.#progress
  }

  /** An original may go at any moment, or be another user's. Any other failure is the copy's. */
  #excuse({ from, to }: Item, failure: unknown): void {
    try {
      if (from) fs.accessSync(from, R_OK)
    } catch (error) {
      if (["EACCES", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) this.#progress.unread.push(from)
      this.#progress.items.push({ from: "", to, depth: 0, free: false })
      return
    }
    throw failure
  }

  #mirror(item: Item): void {
    const original = item.from ? fs.lstatSync(item.from, IF_THERE) : undefined
    const copy = item.free ? undefined : fs.lstatSync(item.to, IF_THERE)
    if (original?.isFile()) this.#file(item, original, copy)
    else if (original?.isDirectory()) this.#folder(item, original, copy)
    else if (original?.isSymbolicLink()) this.#link(item, copy)
    else remove(item.to, copy)
  }

  #file({ from, to, moved }: Item, original: fs.Stats, copy: fs.Stats | undefined): void {
    if (copy && !moved && this.#current(original, copy)) return
    remove(to, copy)
    fs.copyFileSync(from, to, COPYFILE_EXCL | COPYFILE_FICLONE)
    // A number before 1970 would mean now.
    const time = original.mtimeMs < 0 ? original.mtime : original.mtimeMs / 1000
    fs.utimesSync(to, time, time)
    if (this.#report?.test(to)) this.#progress.copied.push(to)
  }

  /** A program can put back a file's size and time of modification, but not its time of change. */
  #current(original: fs.Stats, copy: fs.Stats): boolean {
    return (
      copy.mode === original.mode &&
      copy.size === original.size &&
      Math.abs(copy.mtimeMs - original.mtimeMs) < 1 &&
      Math.floor(copy.ctimeMs) <= this.#since &&
      original.ctimeMs <= copy.ctimeMs
    )
  }

  #folder({ from, to, depth, moved }: Item, original: fs.Stats, copy: fs.Stats | undefined): void {
    const names = fs.readdirSync(from)
    const mode = (original.mode | OWNER) & 0o777
    let had: Set<string> | undefined
    if (copy?.isDirectory()) {
      if ((copy.mode & 0o777) !== mode) fs.chmodSync(to, mode)
      moved ||= [original, copy].some(
        ({ ctimeMs, mtimeMs }) => Math.floor(ctimeMs) > this.#since && ctimeMs !== mtimeMs,
      )
      had = new Set(fs.readdirSync(to))
    } else {
      remove(to, copy)
      fs.mkdirSync(to, mode)
    }
    const { items } = this.#progress
    for (const name of names) {
      items.push({ from: `${from}/${name}`, to: `${to}/${name}`, depth: depth + 1, free: !had?.delete(name), moved })
    }
    // At once, since a disk that ignores letter case may take one of these for a name above.
    for (const name of had ?? []) {
      if (!this.#skip.has(`${to}/${name}`)) remove(`${to}/${name}`, fs.lstatSync(`${to}/${name}`, IF_THERE))
    }
  }

  #link({ from, to, depth }: Item, copy: fs.Stats | undefined): void {
    const text = fs.readlinkSync(from)
    const stays = staysInside(text, depth)
    if (stays && copy?.isSymbolicLink() && fs.readlinkSync(to) === text) return
    remove(to, copy)
    if (stays) fs.symlinkSync(text, to)
    else this.#progress.links.push({ from, to })
  }
}

function staysInside(text: string, depth: number): boolean {
  const steps = slashed(text).split("/")
  const climbs = steps.lastIndexOf("..") + 1
  return !isAbsolute(text) && climbs < depth && steps.slice(0, climbs).every((step) => step === "..")
}

/** Unlike rmSync, it also takes a folder that has been made read-only. */
function remove(path: string, stat: fs.Stats | undefined): void {
  if (stat?.isDirectory()) {
    if ((stat.mode & OWNER) !== OWNER) fs.chmodSync(path, OWNER)
    for (const name of fs.readdirSync(path)) remove(`${path}/${name}`, fs.lstatSync(`${path}/${name}`, IF_THERE))
    fs.rmdirSync(path)
  } else if (stat) fs.unlinkSync(path)
}
