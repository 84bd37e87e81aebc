// --- text, null and args
return [await agent('a'), await agent('fail'), args, meta.name]
//> call "a"
//> call "fail"
//> returned ["A",null,{"b":1,"a":[null]},"test"]

// --- every option
await agent('a', { label: 7, phase: 'P', model: 'm', effort: 'max', agentType: 'Explore', tools: [], isolation: 'worktree',
  merge: false, verifyDiff: { check: 'make' }, contextDiff: true, stallMs: 1.5 })
//> call "a" Label=7 Phase=P Model=m Effort=max AgentType=Explore Narrow=true Worktree=true Merge=false VerifyDiff=true Check=make ContextDiff=true StallMs=2
//> returned

// --- undefined, null and false options are absent, and unknown ones warn once
await agent('a', { model: undefined, schema: null, effort: false, lable: 'x' })
await agent('b', { lable: 'y' })
await agent('c', null)
//> warning Unknown agent() option "lable" is ignored. Did you mean "label"?
//> call "a"
//> call "b"
//> call "c"
//> returned

// --- stallMs: 0 is never
await agent('a', { stallMs: 0 })
//> call "a" StallMs=-1
//> returned

// --- phases
await agent('a')
phase('One')
phase('One')
await agent('b')
await agent('c', { phase: 'Two' })
phase()
await agent('d')
//> call "a"
//> phase One
//> call "b" Phase=One
//> call "c" Phase=Two
//> call "d"
//> returned

// --- bad calls reject and start nothing
const name = (error) => error.name
return await Promise.all([
  agent().catch(name), //! refused 3 TypeError: agent()'s prompt must be a string, but is undefined
  agent(' ').catch(name), //! refused 3 TypeError: agent()'s prompt is empty
  agent(Promise.resolve('a')).catch(name), //! refused 3 …a promise (is an await missing?)
  agent('a', 'b').catch(name), //! refused 3 TypeError: agent()'s options must be an object, but are a string
  agent('a', { tools: 'read' }).catch(name), //! refused 3 …tools must be an array…
  agent('a', { tools: [, 'read'] }).catch(name), //! refused 3 …tools[0] must be a string…
  agent('a', { merge: 'yes' }).catch(name), //! refused 3 …merge must be true or false…
  agent('a', { isolation: 'worktre' }).catch(name), //! refused 3 …must be "worktree"…
  agent('a', { verifyDiff: { chek: 'x' } }).catch(name), //! refused 3 …takes only { check }…
  agent('a', { tools: Array(129).fill('read') }).catch(name), //! refused 3 RangeError: …limit of 128 entries
  agent('a', { tools: ['m'.repeat(201)] }).catch(name), //! refused 3 RangeError: …limit of 200 characters
  agent('é'.repeat(4.5 * 2 ** 20)).catch(name), //! refused 3 RangeError: …limit of 8 MiB
])
//> returned ["TypeError",…,"RangeError"]

// --- a schema is sent once
const first = await agent('a', { schema: { type: 'object', properties: { n: { type: 'integer' } } } })
return [first, await agent('b', { schema: { properties: { n: { type: 'integer' } }, type: 'object' } })]
//> call "a" Schema={"type":"object","properties":{"n":{"type":"integer"}}}
//> call "b"
//> returned [{"n":1},{"n":1}]

// --- bad schemas
const circular = { type: 'object' }
circular.properties = { circular }
await agent('a', { schema: circular }).catch(() => {}) //! refused 7 SchemaCompileError: …circular…
await agent('a', { schema: { type: 'array' } }) //! refused 7 SchemaCompileError: …root… //! failed 7 SchemaCompileError: …

// --- the engine's throw points at the call
await agent('broke').catch((error) => log(error.name, error instanceof Error)) //! refused 7 BudgetExhaustedError: spent
const ask = () => agent('throw') //! failed 19 Error: no valid answer
await ask()
//> call "broke"
//> log BudgetExhaustedError true
//> call "throw"

// --- budget
const before = [budget.total, budget.spent(), budget.remaining()]
for (const n of 'abcd') await agent(n)
return [before, budget.spent(), budget.remaining()]
//> call "a"
//> call "b"
//> call "c"
//> call "d"
//> returned [[100,0,100],120,0]

// --- line ends inside a template
await agent(`a
b` + String.raw`
c`)
//> call "a\nb\nc"
//> returned

// --- a script may take the API's names
const log = 1, args = 2
function phase() { return 3 }
let budget = 4, parallel = 5
return [log, args, phase(), budget, parallel, await pipeline(['a'], (x) => agent(x))]
//> call "a" Stage=1
//> returned [1,2,3,4,5,["A"]]

// --- a script may wreck the built-ins
JSON.parse = JSON.stringify = Object.keys = Promise.all = Promise.resolve = Promise.prototype.then = undefined
Array.prototype.map = Array.prototype.push = globalThis.Promise = globalThis.Error = undefined
return await parallel([() => agent('a', { schema: { type: 'object', required: ['x'] } }), () => agent('b')])
//> call "a" Schema=…
//> call "b"
//> returned [{"x":"sample x"},"B"]
