// A model of a provider's prompt cache. A request is a row of blocks: its tools, its system prompt, its messages.
//
// A token is four characters of a block's JSON, nothing expires, and a request can read what any earlier one wrote.
// Anthropic writes only the prefixes that end at a breakpoint, and looks for one at each breakpoint and in the 20
// blocks before it. The other protocols write every prefix, and find the longest.
import { createHash } from "node:crypto"
import * as anthropic from "./protocols/anthropic.mjs"

const CHARACTERS_PER_TOKEN = 4
const LOOKBACK = 20

/** The text of each block of a request, and whether a breakpoint follows it. */
export function blocksOf({ protocol, body }) {
  return protocol.blocks(body).map(({ cache_control, ...block }) => ({
    text: JSON.stringify(block),
    breakpoint: cache_control !== undefined,
  }))
}

/** For each of these requests in turn, its input tokens, and how many tokens and blocks the cache did not have. */
export function throughCache(requests) {
  const written = new Set()
  return requests.map((request) => {
    const blocks = blocksOf(request)
    const hash = createHash("sha256")
    const prefixes = blocks.map(({ text }) => hash.update(text).copy().digest("hex"))
    const isEnd = ({ breakpoint }) => breakpoint || request.protocol !== anthropic
    const hit = prefixes.findLastIndex(
      (prefix, i) => written.has(prefix) && blocks.slice(i, i + LOOKBACK + 1).some(isEnd),
    )
    for (const [i, block] of blocks.entries()) if (isEnd(block)) written.add(prefixes[i])
    const missed = blocks.slice(hit + 1)
    return { tokens: tokensOf(blocks), uncachedTokens: tokensOf(missed), uncachedBlocks: missed.length }
  })
}

const tokensOf = (blocks) => Math.ceil(blocks.reduce((sum, { text }) => sum + text.length, 0) / CHARACTERS_PER_TOKEN)
