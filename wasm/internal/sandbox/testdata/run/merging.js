// --- repair and setup
await agent('a', { repair: 2, setup: 'npm ci' })
await agent('b', { repair: Infinity, setup: false })
await agent('c', { repair: true, setup: ['npm', 'ci'] })
await agent('d', { repair: 0, setup: 'a\0' })
//> call "a" Repair=2 Setup=npm ci
//> warning agent()'s option repair is lowered to its limit of 10.
//> call "b" Repair=10
//> warning agent()'s option repair is ignored: it must be a whole number, 0 or more, but is true.
//> warning agent()'s option setup is ignored: it must be a command…but is an array.
//> call "c"
//> warning agent()'s option setup is ignored: …with no NUL, but is a string.
//> call "d"
//> returned

// --- later turns and forks have the first turn's setup, unless they give one, and not its repair
await agent('a', { thread: 't', isolation: 'worktree', setup: 'one', repair: 1 })
await agent('b', { fork: 't' })
await agent('c', { fork: 't', setup: 'two' })
//> call "a"…Repair=1 Setup=one
//> call "b"…Fork=t Setup=one
//> call "c"…Fork=t Setup=two
//> returned

// --- mergeWorktree sends the outcome's worktree
const outcome = { ok: true, changed: ['a.js'], worktree: '/data/w' }
await mergeWorktree({ ...outcome, worktree: null }, { check: false })
await Promise.all([outcome].map(mergeWorktree))
await mergeWorktree(outcome, { verifyDiff: true })
return await mergeWorktree(outcome, { check: 'npm test', label: 'best', phase: 'Land' })
//> mergeWorktree
//> mergeWorktree Path=/data/w
//> warning Unknown mergeWorktree() option "verifyDiff" is ignored. Did you mean "check"?
//> mergeWorktree Path=/data/w
//> mergeWorktree Label=best Phase=Land Path=/data/w Check=npm test
//> returned {"ok":true,"error":null,"changed":["a.js"]}

// --- and takes nothing but an outcome
const outcome = { ok: true, changed: [], worktree: '/data/w' }
for (const call of [
  mergeWorktree(), mergeWorktree(null), mergeWorktree('/data/w'), mergeWorktree([outcome]), mergeWorktree(Promise.resolve(outcome)),
  mergeWorktree({ worktree: '/data/w' }), mergeWorktree({ ok: true, error: null, changed: [] }), mergeWorktree({ ...outcome, worktree: 'a\0' }),
  mergeWorktree(outcome, 'npm test'), mergeWorktree(outcome, { check: true }),
].map((call) => call.catch(String))) log(await call)
//> log TypeError: mergeWorktree()'s first argument must be an agent's whole outcome, but is undefined; pass what agent(prompt, { isolation: "worktree", detail: true }) gives
//> log TypeError: …but is null; …detail: true…
//> log TypeError: …but is a string; …detail: true…
//> log TypeError: …but is an array; …detail: true…
//> log TypeError: …but is a promise (is an await missing?); …
//> log TypeError: …but is an object; …detail: true…
//> log TypeError: …but is an object; …detail: true…
//> log TypeError: mergeWorktree()'s outcome.worktree holds a NUL character
//> log TypeError: mergeWorktree()'s options must be an object, but are a string; it takes { check, label, phase }
//> log TypeError: mergeWorktree()'s option check must be a string, but is true
//> returned
