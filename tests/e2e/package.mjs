// The files that the tests run: opencode's binaries, and Weft as a user gets it.
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { fileURLToPath } from "node:url"

const HERE = path.dirname(fileURLToPath(import.meta.url))
const KEEP_MS = 60 * 60 * 1000

export const REPOSITORY = path.resolve(HERE, "../..")

const npm = (cwd, ...args) => execFileSync("npm", [...args, "--ignore-scripts", "--silent"], { cwd, encoding: "utf8" })

/** The path of opencode "v1" or "v2". The first call fetches both. */
export function binary(version) {
  const name = `${version === "v1" ? "opencode" : "@opencode/cli"}-${process.platform}-${process.arch}`
  const file = path.join(HERE, "node_modules", name, "bin/opencode")
  if (!fs.existsSync(path.join(HERE, "node_modules"))) npm(HERE, "ci", "--no-audit", "--no-fund")
  if (!fs.existsSync(file)) throw new Error(`${name} is not installed; see tests/e2e/package.json`)
  return file
}

function buildHash() {
  const hash = createHash("sha256").update(fs.readFileSync(path.join(REPOSITORY, "package.json")))
  for (const folder of ["dist", "examples", "types"].map((name) => path.join(REPOSITORY, name))) {
    for (const name of fs.readdirSync(folder, { recursive: true }).filter((name) => /\.(js|ts|wasm)$/.test(name))) {
      hash.update(fs.readFileSync(path.join(folder, name)))
    }
  }
  return hash.digest("hex").slice(0, 16)
}

let installed

/** Packs what is in dist/, installs the tarball outside the repository, and gives its folder. Once per build. */
export function installedPackage() {
  installed ??= install(path.join(os.tmpdir(), "weft-packed"), buildHash())
  return installed
}

function install(cache, build) {
  const folder = path.join(cache, build)
  fs.mkdirSync(cache, { recursive: true })
  if (!fs.existsSync(folder)) {
    const draft = fs.mkdtempSync(path.join(cache, "draft-"))
    const tarball = npm(REPOSITORY, "pack", "--pack-destination", draft).trim().split("\n").at(-1)
    fs.writeFileSync(path.join(draft, "package.json"), "{}")
    npm(draft, "install", "--offline", "--no-audit", "--no-fund", `./${tarball}`)
    // Another test process may have got there first.
    if (fs.existsSync(folder)) fs.rmSync(draft, { recursive: true })
    else fs.renameSync(draft, folder)
  }
  fs.utimesSync(folder, new Date(), new Date())
  for (const old of fs.readdirSync(cache).map((name) => path.join(cache, name))) {
    const touched = fs.statSync(old, { throwIfNoEntry: false })?.mtimeMs
    if (Date.now() - touched > KEEP_MS) fs.rmSync(old, { recursive: true, force: true })
  }
  return path.join(folder, "node_modules/opencode-weft")
}
