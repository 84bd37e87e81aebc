numbers().map(String)
numbers().map((n) => n.toFixed(0))
numbers().map((n) => n.toFixed(1))
numbers().map((n) => n.toFixed(2))
numbers().map((n) => n.toFixed(5))
numbers().map((n) => n.toFixed(20))
numbers().map((n) => n.toPrecision())
numbers().map((n) => n.toPrecision(1))
numbers().map((n) => n.toPrecision(3))
numbers().map((n) => n.toPrecision(21))
numbers().map((n) => n.toExponential())
numbers().map((n) => n.toExponential(0))
numbers().map((n) => n.toExponential(2))
numbers().map((n) => n.toString(2))
numbers().map((n) => n.toString(16))
numbers().filter((n) => Math.abs(n) < 2 ** 53).map((n) => Math.trunc(n).toString(36))
numbers().map((n) => Math.round(n))
numbers().map((n) => Math.floor(n))
numbers().map((n) => Math.ceil(n))
numbers().map((n) => Math.trunc(n))
numbers().map((n) => Math.sign(n))
numbers().map((n) => Math.abs(n))
numbers().map((n) => Math.sqrt(n))
numbers().map((n) => Math.fround(n))
numbers().map((n) => Math.clz32(n))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.log(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.log2(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.log10(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.exp(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.sin(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.cos(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.tan(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.atan(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.cbrt(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.tanh(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.log1p(n).toPrecision(11))
numbers().filter((n) => Math.abs(n) < 100).map((n) => Math.expm1(n).toPrecision(11))
numbers().map((n) => n.toLocaleString())
numbers().map((n) => n.toLocaleString('en-US', {  }))
numbers().map((n) => n.toLocaleString('en-US', { maximumFractionDigits: 0 }))
numbers().map((n) => n.toLocaleString('en-US', { maximumFractionDigits: 1 }))
numbers().map((n) => n.toLocaleString('en-US', { minimumFractionDigits: 2 }))
numbers().map((n) => n.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 }))
numbers().map((n) => n.toLocaleString('en-US', { minimumFractionDigits: 5 }))
numbers().map((n) => n.toLocaleString('en-US', { useGrouping: false }))
numbers().map((n) => n.toLocaleString('en-US', { minimumIntegerDigits: 5 }))
numbers().map((n) => n.toLocaleString('en-US', { maximumSignificantDigits: 3 }))
numbers().map((n) => n.toLocaleString('en-US', { minimumSignificantDigits: 4 }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'percent' }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'percent', minimumFractionDigits: 1 }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'currency', currency: 'USD' }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'currency', currency: 'eur', maximumFractionDigits: 0 }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'currency', currency: 'JPY' }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'currency', currency: 'USD', notation: 'compact' }))
numbers().map((n) => n.toLocaleString('en-US', { style: 'currency', currency: 'USD', notation: 'compact', maximumFractionDigits: 1 }))
numbers().map((n) => n.toLocaleString('en-US', { notation: 'compact' }))
numbers().map((n) => n.toLocaleString('en-US', { notation: 'compact', maximumFractionDigits: 1 }))
numbers().map((n) => n.toLocaleString('en-US', { notation: 'compact', compactDisplay: 'long' }))
numbers().map((n) => n.toLocaleString('en-US', { signDisplay: 'always' }))
numbers().map((n) => n.toLocaleString('en-US', { signDisplay: 'exceptZero', maximumFractionDigits: 1 }))
numbers().map((n) => n.toLocaleString('en-US', { signDisplay: 'negative' }))
numbers().map((n) => n.toLocaleString('en-US', { roundingMode: 'halfEven', maximumFractionDigits: 0 }))
numbers().map((n) => n.toLocaleString('en-US', { roundingMode: 'floor', maximumFractionDigits: 1 }))
numbers().map((n) => n.toLocaleString('en-US', { trailingZeroDisplay: 'stripIfInteger', minimumFractionDigits: 2 }))
numbers().map(new Intl.NumberFormat('en-GB').format)
['GBP', 'INR', 'KRW', 'CAD', 'AUD', 'CNY', 'BRL'].map((currency) => Intl.NumberFormat('en', { style: 'currency', currency }).format(-1234.5))
[(12345678901234567890n).toLocaleString(), (0n).toLocaleString(), [1234.5, null, 2].toLocaleString('en-US', { minimumFractionDigits: 2 })]
(1).toLocaleString('en-US', { minimumFractionDigits: 3, maximumFractionDigits: 1 })
(1).toLocaleString('en-US', { style: 'currency' })
~ (1234.5).toLocaleString('de-DE')
~ (1234567).toLocaleString('en-IN')
~ (1234567).toLocaleString('en-US', { style: 'unit', unit: 'byte' })
~ (1234567).toLocaleString('en-US', { notation: 'scientific' })
['', ' 12 ', '1e3', '0x1f', '0b11', '0o7', '1_0', '.5', '5.', '+1', '-0', 'Infinity', 'infinity', 'inf', 'NaN', '1,2', '12px', '1e', '\n', '0x', '-0x1', '1e400', '0x1p3', '\u00a01', '00012', '9007199254740993', '0xffffffffffffffffff'].map(Number)
['12px', ' 0x1f', '-0', '1e3', '', '9'.repeat(25), '  -12.9', '0b1', '+5', '9007199254740993'].map((s) => [parseInt(s), parseInt(s, 10), parseInt(s, 2), parseFloat(s)])
['1.5e', '.e1', '-.5', 'Infinityx', '1.2.3', '1e-400'].map(parseFloat)
['1', '2', '3'].map(parseInt)
[0.1 + 0.2, 1 / 3, 2 ** 53 + 1, 2 ** 63, 2 ** 64, 9007199254740991 + 2, 9007199254740991 * 3, 4294967296 * 4294967296, -(2 ** 63), 1e21 + 1, 5e-324]
[5 % 0, -5 % 5, -5 % 2, 5.5 % 2, 0 * -1, -0 + 0, 0 / -1, 1e20 % 7, -1 * 0, 0 - 0, Math.max(), Math.min(0, -0), Math.max(1, NaN)]
[1 << 31, 1 << 32, -1 >>> 0, 2 ** 32 | 0, 1e21 | 0, 2 ** 53 >>> 0, ~~-1.9, 1e19 >>> 0, 2 ** 63 + 2 ** 11 | 0, Math.imul(0xffffffff, 5), Math.imul(2654435761, 1597334677)]
{ let h = 2166136261; for (const c of 'the quick brown fox') h = ((h ^ c.charCodeAt(0)) * 16777619) >>> 0; return h }
{ let s = 42; return times(20, () => (s = (s * 1103515245 + 12345) & 0x7fffffff)) }
{ let s = 42; return times(20, () => (s = (s * 6364136223846793005 + 1442695040888963407) % 4294967296)) }
{ let h = 5381; for (const c of 'a long enough string to overflow') h = h * 33 + c.charCodeAt(0); return [h, h | 0, h >>> 0, h % 1000] }
{ let n = 2 ** 53; n++; let m = -(2 ** 53); m--; return [n, m, n === 2 ** 53] }
[2 ** -1, (-8) ** (1 / 3), 0 ** 0, 1 ** Infinity, 10 ** 15, 10 ** 21, 10 ** 22, 2 ** 0.5, 3 ** 30, (-2) ** 63, 2 ** 1023]
times(23, (_, i) => Math.log10(Number(`1e${i}`)))
times(60, (_, i) => Math.log2(2 ** i))
[Math.log(1000) / Math.log(10), Math.log(1024 ** 3) / Math.log(1024), Math.log(8) / Math.log(2), Math.hypot(3, 4), Math.cbrt(27), Math.exp(1), Math.log10(0.001)]
[2n ** 64n, -7n / 2n, -7n % 2n, BigInt('0x10'), BigInt.asUintN(8, -1n), Number(2n ** 64n), 1n < 2, 1n == 1, (255n).toString(16), BigInt(1e21)]
1n + 1
BigInt(1.5)
(1).toFixed(101)
[Number.isInteger(5.0), Number.isSafeInteger(2 ** 53), Number.EPSILON, Number.MIN_VALUE, Number(null), Number([]), Number([5]), Number({}), +true, 1_000]
[new Set([0, -0, 1, 1.0, NaN, NaN, 2 ** 53, 2 ** 53 + 0.5, 0.5 + 0.5]), [NaN].includes(NaN), [0].includes(-0), new Map([[4 / 2, 1]]).get(2)]
times(23, (_, i) => 10 ** i)
[1.1 ** 10, 0.9 ** 3, 1.5 ** 7, 0.95 ** 20, Math.pow(1.05, 12), 0.1 ** 2, 1000 ** (1 / 3), 8 ** (1 / 3), 100 ** 0.5, 7 ** 30].map((n) => n.toPrecision(14))
// Powers, logarithms and angles
[8 ** (1 / 3), 1.1 ** 10, 2 ** 0.5, 27 ** (1 / 3), 1000 ** (1 / 3), 10 ** 23, 10 ** 308, 10 ** -3, Math.pow(1.1, 10), '8' ** (1 / 3), (-1.5) ** 3, (-2) ** -3, 2 ** 3 ** 2, 2 ** -1074]
{ const edges = [0, -0, 1, -1, 2, -2, 0.25, Infinity, -Infinity, NaN, 1e308, -1e308, undefined, null]; return edges.map((x) => edges.map((y) => [x ** y, Math.pow(x, y), Math.atan2(x, y)].map((n) => n && n.toPrecision(12)))) }
['exp', 'log2', 'log10', 'cbrt', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'].map((f) => [0, -0, 1, -1, 8, -27, 0.5, 1000, 1e-300, Math.PI, Math.PI / 2, Math.PI / 4, Infinity, -Infinity, NaN].map((x) => Math[f](x)).map((n) => n && n.toPrecision(15)))
[Math.sin(Math.PI), Math.cos(Math.PI / 2), Math.sin(Math.PI / 6), Math.cos(Math.PI / 3), Math.tan(Math.PI / 4), Math.atan2(1, 1), Math.acos(-1), Math.log10(2), Math.log2(10), Math.cbrt(2)]
times(600, (_, i) => Math.log10(Number(`1e${i - 300}`)))
{ let x = 8, i = 0; const o = { a: 8, 0: 8, 1: 1.1 }, get = () => (i++, o); x **= 1 / 3; return [x, (get().a **= await (1 / 3)), (o[i++] **= o[0] **= 1 / 3), o, i] }
{ class A { get v() { return 8 } set v(n) { this.got = n } } class B extends A { #p = 8; m() { let i = 0; return [(this.#p **= 1 / 3), (super.v **= 1 / 3), (super[(i++, 'v')] **= 2), this.got, i] } } return new B().m() }
{ let b = 2n; b **= 70n; const c = 2; return [b, attempt(() => 2n ** 2), attempt(() => 2 ** 2n), attempt(() => 2n ** -1n), attempt(() => Math.pow(2n, 2n)), attempt(() => { c **= 2 }), attempt(() => Symbol() ** 2)] }
[2, 3, 16, 36].map((radix) => numbers().filter((n) => !(Math.abs(n) >= 2 ** 53)).map((n) => n.toString(radix)))
[2, 8, 16, 32].map((radix) => [2 ** 53 + 2, 1e21, 123456789 ** 3].map((n) => n.toString(radix)))
