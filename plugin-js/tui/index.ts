import { tui } from "./v1/viewer.tsx"
import { setup } from "./v2/panel.tsx"

/** opencode v2 calls `setup`, and v1 calls `tui`. */
export default { id: "opencode-weft", setup, tui }
