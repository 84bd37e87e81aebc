// node:test for scenarios that run on both versions of opencode. A file's tests share one server of each.
// Set WEFT_E2E_HOSTS=v2 to run on one.
import { after, test as nodeTest } from "node:test"
import { createHost } from "./rig.mjs"

export { fanOut, script } from "./chat.mjs"
export { QUOTA_GONE, RATE_LIMITED, refuse, submit, submitTo } from "./model.mjs"
export { gate, until } from "./wait.mjs"

const VERSIONS = (process.env.WEFT_E2E_HOSTS ?? "v2,v1").split(",")
const TIMEOUT_MS = 240_000
const hosts = new Map()

/** This file's server of a version, started on first use. It has `plain`, a project with the default options. */
export function sharedHost(version) {
  if (!hosts.has(version)) hosts.set(version, serve(version))
  return hosts.get(version)
}

async function serve(version) {
  const host = await (await createHost(version)).serve()
  return Object.assign(host, { plain: host.project() })
}

after(() => Promise.all([...hosts.values()].map(async (host) => (await host).stop())))

/**
 * Runs `scenario(host, t)` on each version at once. `skip` maps a version to the
 * reason that it cannot run there, which docs/compatibility.md must also give.
 * `hosts` is for a scenario that starts the other version itself.
 */
export function test(name, scenario, { skip = {}, hosts: versions = VERSIONS, timeout = TIMEOUT_MS } = {}) {
  nodeTest(name, { concurrency: true, timeout }, async (t) => {
    const run = (version) =>
      t.test(version, { skip: skip[version] }, async (t) => scenario(await sharedHost(version), t))
    await Promise.all(versions.filter((version) => VERSIONS.includes(version)).map(run))
  })
}
