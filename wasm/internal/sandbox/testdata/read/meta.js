// --- comments, a shebang and every field
#!/usr/bin/env node
/* export const meta = { name: 'decoy' } */
// import x from 'y'; Date.now()
export /* */ const meta = { name: `a`, 'description': "require('fs')", whenToUse: 'w', extra: [-1, null, { x: true }],
  phases: ['One', { title: 'Two', detail: 'd', model: 'm' }] }
const text = `import("x") ${{ import: 1 }.import} }`, pattern = /[/}'`]export/
if (text) /[({]/.test(text)
//> meta {"name":"a","description":"require('fs')","whenToUse":"w","phases":[{"title":"One"},{"title":"Two","detail":"d","model":"m"}]}

// --- minified
export const meta={name:"a",description:"b"};const require=x=>x;return require(await agent("p"))// end
//> meta {"name":"a","description":"b"}

// --- empty
 //! error 1 The script is empty…

// --- no meta
// meta
return 1 //! error 1 The script has no meta block…

// --- meta without export
const meta = { name: 'a', description: 'b' } //! error 1 The script has no meta block…

// --- prose
Here is the script: //! error 1 The script has no meta block…

// --- meta is not first
const a = 1
export const meta = { name: 'a', description: 'b' } //! error 1 …first statement…

// --- let
export let meta = { name: 'a', description: 'b' } //! error 1 meta must be declared with `export const`…

// --- a variable
export const meta = {
  name, //! error 3 meta must be a pure literal, and this is a variable…
}

// --- a call
export const meta = make() //! error 21 …a call…

// --- a spread
export const meta = { name: 'a', ...rest } //! error … …a spread…

// --- interpolation
export const meta = { name: 'a',
  description: `${1}` } //! error 16 …a template…

// --- a sum
export const meta = { name: 'a', description: 'b' + 'c' } //! error 47 …a computed value…

// --- a computed key
export const meta = { ['name']: 'a' } //! error 24 …a computed key…

// --- a getter
export const meta = { get name() { return 'a' } } //! error … …a method…

// --- a hole
export const meta = { name: 'a', description: 'b', phases: [,] } //! error 60 …pure literal…

// --- not an object
export const meta = 'a' //! error 21 meta must be an object literal…

// --- missing and empty fields
export const meta = { name: ' ', descripton: 'b' } //! error 29 meta.name must be a string… //! error 21 meta.description is required. Fix: Rename descripton…

// --- bad phases
export const meta = { name: 'a', description: 'b', phases: [{ detail: 'x' }] } //! error 61 meta.phases[].title is required…

// --- a second declarator
export const meta = { name: 'a', description: 'b' }, other = 1 //! error 54 A script can export only…

// --- import before meta
import fs from 'node:fs' //! error 1 A script cannot use import…
export const meta = { name: 'a', description: 'b' }

// --- a typed meta
export const meta: Meta = { name: 'a', description: 'b' } //! error 18 …TypeScript…

// --- as const
export const meta = { name: 'a', description: 'b' } as const //! error 53 …TypeScript…

// --- a code fence
```js //! error 1 …Markdown code fence…
export const meta = { name: 'a', description: 'b' }
```

// --- a line that continues the block
export const meta = { name: 'a', description: 'b' } //! error 21 …a call. Fix: …semicolon.
(async () => {})()

// --- an argsSchema keeps its order
export const meta = { name: 'a', description: 'b', argsSchema: { properties: { z: { default: 1 }, 'a,': { enum: [`x,`, -1.50, [], {}] }, z: { default: 2 } } } }
//> meta {"name":"a","description":"b","argsSchema":{"properties":{"z":{"default":2},"a,":{"enum":["x,",-1.5,[],{}]}}},"argsUsage":"{z? = 2, \"a,\"?: \"x,\" | -1.5 | [] | {}}"}
