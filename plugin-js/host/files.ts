import * as fs from "node:fs"
import { dirname, resolve } from "node:path"
import { getSystemErrorMap } from "node:util"
import type { FileKind, FileOp, FileResult, FileVerb } from "../abi.gen.ts"
import { messageOf, slashed, WINDOWS } from "./platform.ts"
import { processStamp } from "./process-stamp.ts"

/** Runs one operation to its end. It never throws. */
export function runFileOp(op: FileOp): FileResult {
  try {
    return verbs[op.verb](op) ?? {}
  } catch (error) {
    const { code = "EIO", errno = 0 } = error as NodeJS.ErrnoException
    const path = op.verb === "copy" && OF_THE_COPY.includes(code) ? op.to : op.path
    return { code, error: `${path}: ${getSystemErrorMap().get(errno)?.[1] ?? messageOf(error)}` }
  }
}

/** Failures that must name the copy, as its disk need not be the original's. */
const OF_THE_COPY = ["ENOSPC", "EDQUOT", "EFBIG", "EROFS", "EEXIST"]

/** What a file system without owners or modes answers, and what a user gets for another's ID. */
const CANNOT_SET = ["EPERM", "EINVAL", "ENOTSUP", "ENOSYS"]

const verbs: Record<FileVerb, (op: FileOp) => FileResult | undefined> = {
  read,
  write: (op) => write(op, "w"),
  create: (op) => write(op, "wx", () => fs.unlinkSync(op.path)),
  // Without the cut, a later append would turn a torn last line into damage.
  append: (op) => write(op, "a", (file, written) => fs.ftruncateSync(file, fs.fstatSync(file).size - written)),
  rename: (op) => whileBusy(() => fs.renameSync(op.path, op.to ?? "")),
  remove: (op) => whileBusy(() => tolerate(["ENOTDIR"], () => fs.rmSync(op.path, { recursive: true, force: true }))),
  mkdir: (op) => mkdir(op.path, op.shared ? 0o777 : 0o700),
  syncDir: (op) => (WINDOWS ? undefined : withFile(op.path, "r", (dir) => sync(dir, fs.fsyncSync))),
  list: (op) => ({ names: fs.readdirSync(op.path) }),
  stat(op) {
    const stat = fs.lstatSync(op.path)
    const access = { mode: stat.mode & 0o7777, uid: stat.uid, gid: stat.gid }
    return { kind: kindOf(stat), size: stat.size, modifiedMs: Math.floor(stat.mtimeMs), access }
  },
  realPath: (op) => ({ text: slashed(fs.realpathSync.native(op.path)) }),
  process(op) {
    const text = processStamp(op.pid ?? 0)
    return text === undefined ? { code: "ENOENT", error: `process ${op.pid ?? 0} is gone` } : { text }
  },
  copy({ path, to = "", sync: durable, keepsTime }) {
    const seconds = keepsTime && Math.floor(fs.statSync(path).mtimeMs / 1000)
    fs.copyFileSync(path, to, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE)
    if (seconds) fs.utimesSync(to, seconds, seconds)
    // Windows syncs only a file that is open for writing, which a read-only one cannot be.
    const flush = () => withFile(to, WINDOWS ? "r+" : "r", (file) => sync(file, fs.fdatasyncSync))
    return durable ? tolerate(WINDOWS ? ["EPERM"] : [], flush) : undefined
  },
  link: (op) => void fs.linkSync(op.path, op.to ?? ""),
  symlink,
  readLink: (op) => ({ text: slashed(fs.readlinkSync(op.path)) }),
  setAccess({ path, access: { mode, uid, gid } = { mode: 0o600, uid: -1, gid: -1 } }) {
    for (const owner of [-1, uid]) tolerate(CANNOT_SET, () => fs.chownSync(path, owner, gid))
    return tolerate(CANNOT_SET, () => fs.chmodSync(path, mode))
  },
  removeDir: (op) => void fs.rmdirSync(op.path),
}

/** Windows lets few users make a link, but anyone a junction, which leads to a folder. */
function symlink({ path, to = "" }: FileOp): undefined {
  try {
    fs.symlinkSync(to, path)
  } catch (error) {
    if (!WINDOWS || codeOf(error) !== "EPERM" || !fs.statSync(resolve(dirname(path), to)).isDirectory()) throw error
    fs.symlinkSync(to, path, "junction")
  }
}

function kindOf(stat: fs.Stats): FileKind {
  if (stat.isFile()) return "file"
  if (stat.isDirectory()) return "dir"
  return stat.isSymbolicLink() ? "link" : "other"
}

function withFile<T>(path: string, flags: fs.OpenMode, use: (file: number) => T, mode?: number): T {
  const file = fs.openSync(path, flags, mode)
  try {
    return use(file)
  } finally {
    fs.closeSync(file)
  }
}

function tolerate(codes: string[], call: () => void): undefined {
  try {
    call()
  } catch (error) {
    if (!codes.includes(codeOf(error))) throw error
  }
}

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? ""

/** Some file systems and devices cannot sync, which is no reason to lose the write. */
const sync = (file: number, call: (file: number) => void) => tolerate(["EINVAL", "ENOTSUP"], () => call(file))

function read({ path, offset = 0, length = 0 }: FileOp): FileResult {
  // Without O_NONBLOCK, opening a FIFO waits for a writer.
  const { O_RDONLY, O_NONBLOCK = 0, O_NOCTTY = 0 } = fs.constants
  return withFile(path, O_RDONLY | O_NONBLOCK | O_NOCTTY, (file) => {
    const stat = fs.fstatSync(file)
    if (stat.isDirectory()) return { code: "EISDIR", error: `${path}: is a directory` }
    if (!stat.isFile()) return { code: "EINVAL", error: `${path}: not a regular file` }
    const data = new Uint8Array(Math.max(0, Math.min(length, stat.size - offset)))
    let filled = 0
    while (filled < data.length) {
      const count = fs.readSync(file, data, filled, data.length - filled, offset + filled)
      if (count === 0) break
      filled += count
    }
    return { data: data.subarray(0, filled), size: stat.size }
  })
}

function write(op: FileOp, flags: string, undo?: (file: number, written: number) => void): undefined {
  const { data = new Uint8Array() } = op
  const fill = (file: number) => {
    let written = 0
    try {
      while (written < data.length) written += fs.writeSync(file, data, written, data.length - written)
    } catch (error) {
      try {
        undo?.(file, written)
      } catch {
        // The first error names the cause.
      }
      throw error
    }
    if (op.sync) sync(file, fs.fdatasyncSync)
  }
  withFile(op.path, flags, fill, op.shared ? 0o666 : 0o600)
}

/** Node's recursive mkdir never returns where a folder that exists answers ENOENT, as /proc does. */
function mkdir(path: string, mode: number, parentsMade = false): undefined {
  try {
    fs.mkdirSync(path, mode)
  } catch (error) {
    if (codeOf(error) === "ENOENT" && !parentsMade && dirname(path) !== path) {
      mkdir(dirname(path), mode)
      return mkdir(path, mode, true)
    }
    if (!fs.existsSync(path) || !fs.statSync(path).isDirectory()) throw error
  }
}

/** On Windows a reader or a virus scanner blocks a rename or a removal for a moment. */
function whileBusy(call: () => void): undefined {
  for (let waitMs = 5; ; waitMs *= 2) {
    try {
      return void call()
    } catch (error) {
      if (!WINDOWS || waitMs > 1000 || !["EPERM", "EACCES", "EBUSY"].includes(codeOf(error))) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs)
    }
  }
}
