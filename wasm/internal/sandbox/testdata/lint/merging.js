// --- W23 options that can have no effect
await agent('a', { merge: true }) //! warning 20 agent()'s option merge has no effect without isolation: "worktree". The agent edits the working tree itself.
await agent('a', { setup: 'npm ci', isolation: 'none', agentType: 'x' }) //! warning 20 agent()'s option setup has no effect without isolation: "worktree". The command is not run.
await agent('a', { repair: 2 }) //! warning 20 agent()'s option repair has no effect without verifyDiff or a worktree that merges…

// --- W23 repair in a worktree that is not merged
await agent('a', { repair: 2, isolation: 'worktree', merge: false, verifyDiff: false }) //! warning 20 …repair has no effect…

// --- W23 repair with a merge that has no worktree
await agent('a', { repair: 2, merge: args }) //! warning 20 …repair has no effect…

// --- W23 what the text does not show may give them one
await agent('a', { repair: 2, verifyDiff: true })
await agent('a', { repair: 2, verifyDiff: { check: args } })
await agent('a', { repair: 0, setup: false, merge: false })
await agent('a', { repair: 2, setup: 'a', isolation: 'worktree' }) // compat merges by default
await agent('a', { repair: 2, setup: 'a', merge: true, isolation: args })
await agent('a', { repair: 2, setup: 'a', merge: true, agentType: 'x' })
await agent('a', { repair: 2, setup: 'a', merge: true, thread: 't' })
await agent('a', { repair: 2, setup: 'a', merge: true, fork: 't' })
await agent('a', { repair: 2, setup: 'a', merge: true, ...args })

// --- values that a run would ignore
await agent('a', { repair: true, setup: 1 }) //! warning 20 …repair is ignored… //! warning 34 …setup is ignored…

// --- mergeWorktree
const best = await agent('a', { isolation: 'worktree', detail: true })
mergeWorktree(best) //! warning 1 mergeWorktree() is not awaited, so the script goes on…
if (mergeWorktree(best).ok) log('landed') //! warning 5 mergeWorktree() is not awaited, so this is a promise…
await mergeWorktree(best, { check: 'npm test', label: 'l', chek: 1 }) //! warning 60 Unknown mergeWorktree() option "chek" is ignored. Did you mean "check"?
