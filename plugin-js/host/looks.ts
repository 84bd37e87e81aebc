// Whether the files are still as a Standby says.

import { isDeepStrictEqual } from "node:util"
import type { FileResult, Standby } from "../abi.gen.ts"
import { runFileOp } from "./files.ts"

function essence({ code, names, text, kind, size, modifiedMs, access }: FileResult): unknown[] {
  return [code, names?.toSorted().join("/"), text, kind, size, modifiedMs, access?.mode].map((part) => part || "")
}

/** Whether its surface is the one that the engine would give now. */
export function holds({ looks, unsure }: Standby): boolean {
  return !unsure && looks.every(({ op, result }) => isDeepStrictEqual(essence(runFileOp(op)), essence(result)))
}

/** None, for a folder that cannot be listed: the engine would find none either. */
export function namesIn(path: string): string[] {
  return runFileOp({ verb: "list", path }).names ?? []
}

export function hasDuties({ busy, duties }: Standby): boolean {
  return !!busy || duties.some((folder) => namesIn(folder).length > 0)
}

/** Runs are stored in folders, so a data directory without any has none. */
export function hasNoRuns({ surface: { dataDir } }: Standby): boolean {
  const { code, names = [] } = runFileOp({ verb: "list", path: dataDir })
  const isFile = (name: string) => runFileOp({ verb: "stat", path: `${dataDir}/${name}` }).kind === "file"
  return code ? code === "ENOENT" : names.every(isFile)
}
