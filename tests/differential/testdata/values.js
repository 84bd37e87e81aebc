// Key order and objects
{ const o = { b: 1, 2: 1, a: 1, 1: 1, '-1': 1, '01': 1, 4294967294: 1, 1.5: 1 }; delete o.b; o.b = 2; o[0] = 0; return [o, JSON.stringify(o), { ...o }, Object.entries(o)] }
{ const o = { z: 1, 1709210096789: 1, 4294967295: 1, 5: 1 }; return Object.keys(o) }
{ const keys = []; for (const key in Object.assign(Object.create({ p: 1 }), { b: 1, 1: 1 })) keys.push(key); return keys }
[JSON.parse('{"z":1,"a":{"y":[],"2":0,"b":null},"z":2}'), Object.keys(JSON.parse('{"__proto__":{"x":1}}')), JSON.parse('{"__proto__":{"x":1}}').x]
[Object.fromEntries(new Map([['a', 1]])), Object.assign({}, null, 'ab', [3]), Object.hasOwn({ a: undefined }, 'a'), Object.entries('ab'), Object.keys(5), Object.getOwnPropertyNames([1])]
Object.keys(null)
{ const o = Object.freeze({ a: 1 }); o.a = 2 }
{ const { a = 1, b: { c } = { c: 2 }, ['d' + 1]: d, ...rest } = { a: null, d1: 3, z: 4, y: 5 }; return [a, c, d, rest] }
{ const { a } = null }
[[], {}, null, () => 1, new Date(0), /a/, new Error(), new Map(), Promise.resolve(), 1n, JSON, Math].map((v) => Object.prototype.toString.call(v))
[null == 0, null >= 0, '1' == 1, [] == false, '2' > '12', '2' > 12, NaN != NaN, [1] == 1, undefined == null, '' == 0, '1e3' == 1000]
Object.groupBy([1, 2, 3], (n) => (n % 2 ? 'odd' : 'even')) //=> {"odd":[1,3],"even":[2]}
Map.groupBy([1, 2, 3], (n) => n % 2) //=> Map[[1,[1,3]],[0,[2]]]
// JSON
['1e400', '-0', '1.0', '12345678901234567890', ' [ 1 , { "a" : [ ] } , true,false,null ] ', '"\\/\\b\\f\\u0000"', '1E+2', '""', '{"":{}}'].map((text) => JSON.parse(text))
['', '{', '[1,]', "{'a':1}", '01', '1.', '"\n"', '"\\x"', 'NaN', '{"a":1}x', '\ufeff1', '[1 2]', '{"a" 1}', '-', undefined, {}].map((text) => attempt(() => JSON.parse(text)))
['', '[1,', 'nope!', 'Here is the JSON that you asked me for: {"a": 1}', undefined].map((text) => { try { JSON.parse(text) } catch (error) { return /Unexpected (end of JSON input|token)|is not valid JSON/.test(error.message) } })
[JSON.parse(null), JSON.parse(1), JSON.parse(['2']), JSON.parse(true)]
{ const seen = []; return [JSON.parse('{"a":[1,{"b":2}],"c":3}', (k, v) => (seen.push(k), k === 'c' ? undefined : typeof v === 'number' ? v * 2 : v)), seen] }
JSON.stringify({ a: undefined, b: () => 1, c: [undefined, NaN, -0, 1e21, Symbol()], d: new Date(0), e: new Map([[1, 2]]), f: new Error('x'), g: Object('s'), h: '\u2028<\x7f\x1f"é' })
[2, '\t', 20, 0, 'abcdefghijklmnop', 1.9, '→'].map((gap) => JSON.stringify({ a: [], b: {}, c: [1, { d: [[]] }], e: { f: undefined }, g: 1 }, null, gap))
[JSON.stringify({ b: 1, a: { b: 2, c: 3 } }, ['a', 'b']), JSON.stringify({ a: 1 }, (k, v) => (k ? [k] + v : v)), JSON.stringify(undefined), JSON.stringify({ toJSON: (k) => [k] }), JSON.stringify(new Uint8Array(1))]
{ const a = {}; a.a = a; try { JSON.stringify(a) } catch (error) { return [error.name, /circular/.test(error.message)] } }
JSON.stringify(1n)
// Arrays
times(500, (_, i) => [Math.floor(random() * 5), i]).sort((a, b) => a[0] - b[0])
[[10, 9, 1, undefined, null, , 'a', 'B'].sort(), [3, 1, 2].sort(() => NaN), [3, 1, 2].sort(() => 0), [0.3, 0.1, 0.2].sort((a, b) => a - b), [1n, -1n].sort()]
times(40, (_, i) => [Math.floor(random() * 4), i]).sort((a, b) => (a[0] > b[0] ? 1 : -1))
times(40, (_, i) => [Math.floor(random() * 4), i]).sort((a, b) => (a[0] < b[0] ? 1 : -1))
times(200, (_, i) => [Math.floor(random() * 4), i]).sort((a, b) => (a[0] < b[0] ? -1 : 1))
[[3, 1, 2].sort((a, b) => a > b), [3, 1, 2].sort(() => -1), [3, 1, 2].sort(() => 1), [1, 2, 3].toSorted(() => -1)]
times(12, (_, i) => i).sort(() => random() - 0.5)
times(30, () => pick(['high', 'low', 'odd', 'mid'])).sort((a, b) => ({ high: 0, mid: 1, low: 2 })[a] - ({ high: 0, mid: 1, low: 2 })[b])
[[0, -0, 0].sort((a, b) => -(a - b)), [{ n: 1, i: 0 }, { n: 1, i: 1 }].sort((a, b) => -(a.n - b.n)), [[1, 'a'], [1, 'b']].sort((a, b) => (a[0] - b[0]) * -1)]
[1].sort(null)
[[3, undefined, , 1, 2].sort((a, b) => b - a), [3, , 1].toSorted((a, b) => a - b), attempt(() => Object.freeze([2, 1]).sort((a, b) => a - b))]
[[3, 1, 2].toSorted(), [1, 2].toReversed(), [1, 2, 3].toSpliced(1, 1, 'a', 'b'), [1, 2].with(-1, 0), [1, 2, 3].findLast((n) => n < 3), [1].findLastIndex((n) => n > 3), [1, 2].at(-1)]
[[1, [2, [3, [4]]], , 5].flat(), [[[1]]].flat(Infinity), [1, 2].flatMap((n) => [n, [n]]), Array(3), Array(2).fill().map((_, i) => i), Array(2).map(() => 1), [...Array(2).keys()], Array.of(3), Array.from('a😀'), Array.from({ length: 2, 0: 'a' })]
{ const a = [1, 2, 3, 4, 5]; return [a.splice(-2), a.splice(1, 0, 9), a.copyWithin(0, 2), a.unshift(0), a.fill(7, -1), (a.length = 2), a, a.concat(1, [2, [3]])] }
[[null, undefined, [1, [2]], {}].join('|'), [1, 2, 3].reduceRight((a, b) => `${a}${b}`), [, 1].indexOf(undefined), [, 1].includes(undefined), [].every(() => false), Math.max(...times(5000, (_, i) => i))]
[].reduce((a, b) => a + b)
new Array(-1)
new Array(1.5)
{ const a = [1]; a.push(a); return a.join() }
{ const a = [1, 2, 3], seen = []; for (const n of a) { seen.push(n); if (n === 1) a.shift() } return seen }
[new Uint8Array([256, -1, 1.9]), new Float32Array([0.1]), new Int32Array([3, -1, 2]).sort(), new Uint8ClampedArray([300, 1.5]), new DataView(new Uint8Array([1, 2]).buffer).getUint16(0)]
await Array.fromAsync([Promise.resolve(1), 2], async (n, i) => n + i) //=> [1,3]
await Array.fromAsync((async function* () { yield 1 })()) //=> [1]
await Array.fromAsync({ length: 1, 0: 'a' }) //=> ["a"]
// Collections
{ const m = new Map([['b', 1], ['a', 2]]); m.set('b', 3).delete('a'); m.set('a', 4); for (const [k] of m) if (m.size < 4) m.set(k + k, 0); return m }
{ const k = {}, w = new WeakMap([[k, 1]]); return [w.get(k), new WeakSet([k]).has(k), new Set('hello'), new Map([[1, 'n'], ['1', 's']]), new Set(['é', 'é'.slice(0), 'aé'.slice(1), 'a', 'éa'.slice(1), JSON.parse('"a"')])] }
[new Set([1, 2]).union(new Set([3])), new Set([1, 2]).intersection(new Set([2])), new Set([1, 2]).difference(new Set([2])), new Set([1]).isSubsetOf(new Set([1]))] //=> [Set[1,2,3],Set[2],Set[1],true]
new Set([1, 2, 3]).values().filter((n) => n > 1).map((n) => n * 2).take(1).toArray() //=> [4]
~ new WeakRef({}).deref()
// structuredClone
structuredClone({ z: [1, , { b: undefined }], d: new Date(5), r: /a/gi, m: new Map([[{ k: 1 }, new Set([1n])]]), n: -0, s: '\ud83d', u: new Uint16Array([1, 2]).subarray(1), e: new RangeError('r') })
{ const a = { shared: [] }; a.self = a; a.again = a.shared; const b = structuredClone(a); return [b.self === b, b.again === b.shared, b.shared !== a.shared] }
{ class P { x = 1; get y() { return 2 } } const c = structuredClone([new P(), { get z() { return 3 } }, Object.create(null), JSON.parse('{"__proto__":1}')]); return [c, c[0] instanceof P] }
[() => 1, Symbol(), { a: { f() {} } }, Promise.resolve(), new WeakMap()].map((value) => attempt(() => structuredClone(value)))
[structuredClone(undefined), structuredClone(null), structuredClone(Object(1)) + 1, structuredClone(new Error('a', { cause: [1] })).cause]
// Errors
{ class E extends Error { constructor(m) { super(m, { cause: 1 }); this.name = 'E'; Error.captureStackTrace(this, E) } } const e = new E('m'); return [`${e}`, e instanceof E, e instanceof Error, e.cause, typeof e.stack, Object.keys(e), JSON.stringify(e)] }
[() => null.a, () => undefined.a(), () => ({}).f(), () => (1)(), () => missing, () => { const a = 1; a = 2 }, () => { b; let b }, () => [...1], () => new (() => {})(), () => 'a' in 'b', () => { for (const x of {}); }, () => { 'a'.b = 1 }, () => ({}) instanceof 1].map(attempt)
[() => missing, () => { throw new TypeError('t') }, () => { const a = 1; a = 2 }].map((f) => { try { f() } catch (error) { return error.message } })
[() => null.a, () => undefined.a, () => [...{}]].map((f) => { try { f() } catch (error) { return /Cannot read propert|is not iterable/.exec(error.message)?.[0] } })
new Error('a').stack.split('\n')[0]
// Long sorts with comparators that contradict themselves
[(a, b) => (a[0] > b[0] ? 1 : -1), (a, b) => (a[0] < b[0] ? 1 : -1), (a, b) => [0, 1, 2][a[0]] - [0, 1, 2][b[0]], () => random() - 0.5, () => random() - 0.9, () => random() - 0.1].map((compare) => [0, 1, 64, 65, 129, 300, 1100].map((n) => times(n, (_, i) => [Math.floor(random() * 4), i]).sort(compare).join()))
times(8, () => { let asked = 0; const runs = times(12, () => { const from = random() * 300, step = pick([1, -1, 0.1, 5]); return times(pick([3, 40, 70, 250]), (_, i) => Math.floor(from + i * step)) }); return [runs.flat().sort((a, b) => ((asked = (asked * 31 + a * 7 + b) % 1000003), a - b)).join(), asked] })
