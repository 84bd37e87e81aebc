/**
 * v1 gives a TUI plugin no channel to its server plugin but the merged config. The server plugin adds a disabled
 * agent of this name, which no list shows, with the data directory in `options.dataDir`.
 */
export const VIEWER_AGENT = "opencode-weft"
