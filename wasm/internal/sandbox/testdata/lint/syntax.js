// --- import()
const fs = await import('fs') //! error 18 A script cannot use import…

// --- import.meta
log(import.meta.url) //! error 5 A script cannot use import…

// --- require
if (false) require('fs') //! error 12 A script cannot use require()…

// --- another export
export default 1 //! error 1 A script can export only…

// --- an exported function
export function f() {} //! error 1 A script can export only…

// --- a typed constant
const a: number = 1 //! error 8 …TypeScript…

// --- a typed variable
let a: string[] //! error 6 …TypeScript…

// --- a typed pattern
const { a }: Props = args //! error 12 …TypeScript…

// --- a typed parameter
function f(a: string) {} //! error 13 …TypeScript…

// --- an optional parameter
function f(a?: string) {} //! error 13 …TypeScript…

// --- a typed arrow
const f = (a: string) => a //! error 13 …TypeScript…

// --- a typed async arrow
const f = async (a, b: string) => a //! error 22 …TypeScript…

// --- a return type
function f(): void {} //! error 13 …TypeScript…

// --- an arrow's return type
const f = (a): string => a //! error 14 …TypeScript…

// --- a bare arrow's return type
const f = (): string => 1 //! error … …TypeScript…

// --- an interface
interface A { b: string } //! error 1 …TypeScript…

// --- a type alias
type A = { b: string } //! error 1 …TypeScript…

// --- an enum
enum A { B } //! error 1 …TypeScript…

// --- a generic function
function f<T>(a) {} //! error 11 …TypeScript…

// --- a generic arrow
const f = <T,>(a) => a //! error 11 …TypeScript…

// --- a generic call
await agent<Result>('a') //! error 13 …TypeScript…

// --- a generic constructor
const m = new Map<string, number>() //! error 18 …TypeScript…

// --- a cast
log(args as any) //! error 10 …TypeScript…

// --- a non-null assertion
log(args!.a) //! error 9 …TypeScript…

// --- a typed field
class A { b: string } //! error 12 …TypeScript…

// --- a private field
class A { private b = 1 } //! error … …TypeScript…

// --- a typed catch
try {} catch (e: any) {} //! error 16 …TypeScript…

// --- closing the function
}); log(1); (async function () { //! error 1 SyntaxError: Unexpected token }…

// --- closing both functions
}}); log(1); (function () { return async function () { //! error 1 SyntaxError: Unexpected token }…

// --- closing it and going on
}; return async function () { //! error 1 SyntaxError: Unexpected token }…

// --- closing it inside an expression
}, async function () { //! error 1 SyntaxError: Unexpected token }…

// --- an open bracket
if (args) { //! error 11 SyntaxError: …this { is never closed.

// --- an open string
log('a) //! error 5 SyntaxError: this string never ends.

// --- an open template
log(`a) //! error 5 SyntaxError: this template literal never ends.

// --- an open comment
/* a //! error 1 SyntaxError: this comment never ends.

// --- a missing comma
const a = { b: 1 c: 2 } //! error 18 SyntaxError: Unexpected identifier

// --- a missing operand
const a = 1 +* 2 //! error 14 SyntaxError: Unexpected token *

// --- await in a plain function
[1].map((x) => await agent(x)) //! error … SyntaxError: await is only valid…

// --- a name declared twice
let a; let a //! error 12 SyntaxError: Identifier 'a' has already been declared

// --- with
with (args) {} //! error 1 SyntaxError: Strict mode…

// --- a bad regular expression
const a = /(/ //! error 11 SyntaxError: …

// --- typographic quotes
agent(“hi”) //! error 7 SyntaxError: Unexpected character '“' (U+201C)…

// --- an unsupported flag
const a = /a/v //! error 11 SyntaxError: The regular expression flags d and v are not supported.…
