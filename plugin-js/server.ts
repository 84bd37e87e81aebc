import { server } from "./v1/plugin.ts"
import { setup } from "./v2/plugin.ts"

/** opencode v2 calls `setup`. opencode v1 calls `server`, and then `setup` too. */
export default { id: "opencode-weft", setup, server }
