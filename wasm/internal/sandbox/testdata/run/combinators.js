// --- parallel calls its thunks at once and keeps their order
const all = parallel([() => agent('a'), () => 1, async () => agent('b'), agent('c')])
log('started')
return [await all, await parallel([]), await parallel(new Set([() => 2]))]
//> call "c"
//> call "a"
//> call "b"
//> log started
//> returned [["A",1,"B","C"],[],[2]]

// --- a throw in parallel gives null
return await parallel([
  () => { throw new RangeError('sync') }, //! dropped 17 RangeError: sync
  async () => { await 1; throw 'text' }, //! dropped 26 Uncaught text
  () => agent('throw'), //! dropped 9 Error: no valid answer
  () => 1,
])
//> call "throw"
//> returned [null,null,null,1]

// --- an item that is no function
return await parallel(['a']) //! dropped 14 TypeError: parallel() takes functions…item 0…
//> returned [null]

// --- pipeline has no barrier
return await pipeline(['a', 'b'], (x) => x === 'a' ? agent(x) : x, (previous, item, index) => agent(previous + item + index))
//> call "a" Stage=1
//> call "bb1" Stage=2
//> call "Aa0" Stage=2
//> returned ["AA0","BB1"]

// --- null goes on to the next stage, and a throw skips the rest
return await pipeline(['fail', 'b'], (x) => agent(x),
  (reply) => reply.length, //! dropped 20 TypeError: Cannot read propert… Fix: A failed agent gives null…
  (n) => { log(n); return n })
//> call "fail" Stage=1
//> call "b" Stage=1
//> log 1
//> returned [null,1]

// --- no stages
return await pipeline([1, 2])
//> returned [1,2]

// --- lists
const why = (promise) => promise.then((items) => items.length, String)
log(await why(pipeline(Array(4096).fill(0), (x) => x)))
log(await why(pipeline(Array(4097).fill(0), (x) => agent('a'))))
log(await why(parallel((function* () { for (;;) yield () => 1 })())))
log(await why(parallel(() => 1)))
log(await why(pipeline([1], 'stage')))
await pipeline('abc', (x) => agent(x)) //! failed 7 TypeError: pipeline() takes an array, but got a string
//> log 4096
//> log ItemCapError: pipeline() takes at most 4096 items…
//> log ItemCapError: parallel() takes at most 4096 items…
//> log TypeError: parallel() takes an array, but got a function
//> log TypeError: pipeline() stage 1 is not a function

// --- timers
const id = setTimeout(() => log('never'), 5)
clearTimeout(id)
clearTimeout(id)
clearTimeout(undefined)
return await new Promise((resolve) => setTimeout(resolve, '20', 'value'))
//> timer 5
//> cancel 1
//> timer 20
//> returned "value"

// --- a throw in a timer fails the run
setTimeout(() => { throw new Error('late') }, -1) //! failed 26 Error: late
await new Promise(() => {})
//> timer 0

// --- setInterval
setInterval(() => {}, 1) //! failed 1 DeterminismError: setInterval() is not available…

// --- a nested workflow has its own meta, args and phase
phase('outer')
const results = [await workflow('echo', { z: 1, a: 2 }), await workflow({ scriptPath: 'echo.js' }, null), await workflow('echo')]
await agent('after')
return results
//> phase outer
//> load echo
//> phase inner
//> call "child" Phase=inner Workflow=echo
//> load echo.js
//> phase inner
//> call "child" Phase=inner Workflow=echo
//> load echo
//> phase inner
//> call "child" Phase=inner Workflow=echo
//> call "after" Phase=outer
//> returned [["echo","object",{"z":1,"a":2},"CHILD"],["echo","object",null,"CHILD"],["echo","undefined",null,"CHILD"]]

// --- what workflow() throws
log(await workflow('nester'))
log(await workflow('broken').catch(String))
log(await workflow(3).catch(String))
await workflow('missing') //! failed 7 Error: no such workflow
//> load nester
//> log NestingError
//> load broken
//> log SyntaxError: …TypeScript…broken.js:2:8)
//> log TypeError: workflow() takes a saved workflow's name or { scriptPath }
//> load missing

// --- an error in a nested workflow points into it
await workflow('throws')
//> load throws
//> failed throws.js:3:9 Error: from the child

// --- a stage lasts across awaits, timers and nested calls, and ends with the pipeline
const shared = agent('outside')
await pipeline(['x'], () => shared.then(() => agent('then')), async () => {
  await shared
  await new Promise((resolve) => setTimeout(() => resolve(now())))
  await pipeline(['y'], () => agent('inner 1'), () => parallel([() => agent('inner 2')]))
  await workflow('echo')
  await agent('last')
})
await agent('after')
//> call "outside"
//> call "then" Stage=1
//> timer 0
//> now Stage=2
//> call "inner 1" Stage=3
//> call "inner 2" Stage=4
//> load echo
//> phase inner
//> call "child" Phase=inner Stage=2 Workflow=echo
//> call "last" Stage=2
//> call "after"
//> returned

// --- a stage that throws leaves no stage behind
const all = pipeline([1], () => { throw 1 }) //! dropped 35 Uncaught 1
await agent('beside')
//> call "beside"
//> returned

// --- maxConcurrency holds an item until its last stage ends
return await pipeline(['a', 'b', 'c'], (x) => agent(x), (x) => agent(x + 2), { maxConcurrency: 2 })
//> call "a" Stage=1
//> call "b" Stage=1
//> call "A2" Stage=2
//> call "B2" Stage=2
//> call "c" Stage=1
//> call "C2" Stage=2
//> returned ["A2","B2","C2"]

// --- a throw frees its place
return await parallel(['throw', 'b', 'c'].map((x) => async () => { await agent(x); log(x); return x }), { maxConcurrency: 1.5 }) //! dropped 74 Error: no valid answer
//> call "throw"
//> call "b"
//> log b
//> call "c"
//> log c
//> returned [null,"b","c"]

// --- options that do not fit are ignored
const both = [() => 1, () => 2]
log(await Promise.all([both, both].map(parallel)))
for (const junk of [4, { concurrency: 4 }, { maxConcurrency: 0 }, { get maxConcurrency() { throw 1 } }, { maxConcurrency: Infinity }, null]) await parallel(both, junk)
return await pipeline([1], { maxConcurrency: '2' })
//> log [[1,2],[1,2]]
//> warning parallel()'s options are ignored: they must be an object such as { maxConcurrency: 4 }, but are a number.
//> warning Unknown parallel() option "concurrency" is ignored. Did you mean "maxConcurrency"?
//> warning parallel()'s option maxConcurrency is ignored: it must be a number, 1 or more, but is 0.
//> warning pipeline()'s option maxConcurrency is ignored: it must be a number, 1 or more, but is a string.
//> returned [1]

// --- neither needs the iterator of arrays
const items = new Set([() => 1, () => 2])
Array.prototype[Symbol.iterator] = undefined
return [await parallel(items, { maxConcurrency: 1 }), await pipeline(items, (f) => f())]
//> returned [[1,2],[1,2]]

// --- a promise is neither a stage nor options
await pipeline([1], Promise.resolve()) //! failed 7 TypeError: pipeline() stage 1 is not a function

// --- maxConcurrency cannot hold back what has started
return await parallel([agent('a'), agent('b')], { maxConcurrency: 1 })
//> call "a"
//> call "b"
//> warning parallel()'s maxConcurrency cannot hold back promises…
//> returned ["A","B"]
