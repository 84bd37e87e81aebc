['😀'.length, [...'a😀b'], '😀'.codePointAt(0), '😀'.codePointAt(1), '😀'.charCodeAt(0), String.fromCodePoint(0x1f600), '😀'.split(''), 'a😀'.at(-1)]
['a😀b'.slice(0, 2), 'a😀b'.slice(2), 'a😀b'.substring(0, 2) + 'a😀b'.substring(2), '\ud83d' + '\ude00', '\ud83d'.length, `x${'\ud83d'}y`]
[JSON.stringify('\ud83d'), JSON.parse('"\\ud83d"'), JSON.parse('"a\\ud83d\\ude00\\n\\u00e9é"'), JSON.parse('"\ud83d"'), JSON.parse('{"\\ud83d":1}'), JSON.stringify({ '\udc00': '😀' })]
['toUpperCase', 'toLowerCase', 'trim', 'trimStart', 'trimEnd', 'normalize', 'toWellFormed', 'isWellFormed', 'toLocaleLowerCase', 'toLocaleUpperCase'].map((m) => ' a\ud83d É '[m]())
['a\ud83d'.padEnd(4, '😀'), 'a'.padStart(2, '😀'), '\ud83d'.repeat(2), 'a\ud83d'.concat('b'), ['\ud83d', 'x'].join('\udc00'), 'a\ud83db'.split('b'), 'a\ud83db'.replace('b', '\udc00')]
['a\ud83db'.replace(/b/, 'c'), 'a\ud83db'.replaceAll('a', '$&$&'), 'a\ud83db'.split(/b/), 'a\ud83db'.match(/./g), '😀'.replace(/\ud83d/, 'x'), '😀'.indexOf('\ude00'), 'a\ud83d'.endsWith('\ud83d')]
[new Set(['\ud83d', '\ud83e', '\ufffd']).size, { '\ud83d': 1, '\ud83e': 2 }, '\ud83d' === '\ufffd', '\uffff' < '😀', ['\uffff', '😀', 'a'].sort(), new Error('\ud83d').message]
encodeURIComponent('\ud83d')
[encodeURIComponent("a b&c/é😀!'()*~"), encodeURI('http://a/b c?d=é#f[]'), decodeURIComponent('%F0%9F%98%80%20'), decodeURI('%2F%20'), escape('é😀+'), unescape('%u00e9')]
decodeURIComponent('%E0%A4%A')
['ß'.toUpperCase(), 'İ'.toLowerCase(), 'ΑΣ'.toLowerCase(), 'ǆ'.toUpperCase(), 'ﬁ'.toUpperCase(), '𐐀'.toLowerCase()]
['NFC', 'NFD', 'NFKC', 'NFKD'].map((form) => 'é e\u0301 ﬁ ① 한'.normalize(form))
['\ufeff\u00a0\u2028 a\u3000\v'.trim(), '\u200ba\u0085'.trim(), '\u180ea'.trim()]
['abc'.substr(-2, 1), 'abc'.substring(2, 0), 'abc'.slice(-5, -1), 'abc'.at(3), 'abc'.charAt(5), 'abc'[5], 'abca'.lastIndexOf('a', 2), 'abc'.indexOf('', 9), 'abc'.startsWith('b', 1)]
['a,b,,c'.split(','), 'a,b,c'.split(',', 2), ''.split(','), ''.split(''), 'ab'.split(), 'a1b22c'.split(/(\d)+/), 'ab'.split(/(?:)/), ' a  b '.split(/\s+/), 'a\r\nb\n'.split(/\r?\n/), 'é,ü'.split(',', 1)]
['abc'.replace('b', "$`$'$$$&$1"), 'abc'.replace(/(b)/, '$01$2$10'), 'aXa'.replaceAll('a', (m, i) => i), 'ab'.replaceAll('', '-'), 'é.é'.replaceAll('.', '$$'), 'é'.replaceAll('', '-')]
'a'.replaceAll(/a/, '')
'a'.repeat(-1)
['ab'.repeat(5000) === 'abab'.repeat(2500), 'é\ud83d'.repeat(4096).length, 'x'.repeat(4097.5).length]
['ab'.repeat(2.9), ''.repeat(5), '5'.padStart(3, 0), 'a'.padEnd(6, 'xy'), 'a'.padEnd(3, ''), 'é'.padStart(3)]
[String.raw`a\n${1}\u`, ((s, ...v) => [s, s.raw, v])`a${1}\t`, `${[1, [2]]}${{}}${null}`, '\x41\u{1F600}\0\v']
[String(Symbol('a')), Symbol('a').description, String([]), String([null]), String(() => 1), String(new Error('a')), String(new Map()), '' + 1e21, [] + {}]
`${Symbol()}`
// Collation
words(300, [...'aAbBzZ019 _-./']).sort((a, b) => a.localeCompare(b))
times(95, (_, i) => String.fromCharCode(32 + i)).sort((a, b) => a.localeCompare(b))
words(300, [...'aAeEéÉèñnoöøßsçc']).sort(new Intl.Collator().compare)
words(400, ['a', 'B', 'b', '0', '1', '2', '9', '10', '007', '.', '-', ' ']).sort((a, b) => a.localeCompare(b, undefined, { numeric: true }))
words(400, ['a', 'A', 'é', 'e', '0', '1', '10', '.']).sort((a, b) => a.localeCompare(b, 'en', { numeric: true, sensitivity: 'base' }))
['base', 'accent', 'case', 'variant'].map((sensitivity) => words(200, [...'aAáÁb'], 3).sort(Intl.Collator('en', { sensitivity }).compare))
['base', 'accent', 'case', 'variant'].map((sensitivity) => [['a', 'A'], ['a', 'á'], ['A', 'á'], ['ss', 'ß'], ['a', 'b'], ['', 'a'], ['o', 'ø']].map(([a, b]) => a.localeCompare(b, 'en', { sensitivity })))
[['a2', 'a10'], ['a02', 'a2'], ['0', '00'], ['a0', 'a'], ['1.10', '1.9'], ['9'.repeat(30), '1' + '0'.repeat(30)], ['a0b', 'a0a'], ['0a', '1']].map(([a, b]) => a.localeCompare(b, 'en-u-kn-true'))
words(200, [...'ab -_.'], 4).sort(new Intl.Collator('en', { ignorePunctuation: true }).compare)
~ ['a', 'A'].sort(new Intl.Collator('en', { caseFirst: 'upper' }).compare)
['de', 'sv', 'es', 'fr'].map((locale) => ['z', 'ä', 'a', 'ñ', 'o', 'nz', 'ö'].sort((a, b) => a.localeCompare(b, locale)))
['я', 'α', '中', 'あ', '한', 'z', '1', '😀', '一'].sort((a, b) => a.localeCompare(b))
[['🤖', '🧪'], ['🤖', 'a'], ['e\u0301', 'é'], ['a\n', 'a'], ['a\tb', 'a b']].map(([a, b]) => a.localeCompare(b))
['a'.localeCompare(), '1'.localeCompare(1), 'a'.localeCompare('B', [])]
'a'.localeCompare('b', 'en', { sensitivity: 'x' })
[0, 1, 2, 3, 11, 12, 21, 102, 113, 1.5, -1].flatMap((n) => ['cardinal', 'ordinal'].map((type) => new Intl.PluralRules('en', { type }).select(n)))
[[], ['a'], ['a', 'b'], ['a', 'b', 'c']].flatMap((list) => ['conjunction', 'disjunction', 'unit'].flatMap((type) => ['long', 'short'].map((style) => new Intl.ListFormat('en', { type, style }).format(list))))
[...new Intl.Segmenter().segment('a👨‍👩‍👧e\u0301🇫🇷\r\n')]
~ [...new Intl.Segmenter('en', { granularity: 'word' }).segment('a b')]
// Bytes
[new TextEncoder().encode('aé😀\ud83d'), new TextEncoder().encode().length]
[[0xef, 0xbb, 0xbf, 97], [0xf0, 0x9f, 0x98], [0xff, 97, 0xc3], [0xed, 0xa0, 0x80], []].map((bytes) => new TextDecoder().decode(new Uint8Array(bytes)))
new TextDecoder().decode(new TextEncoder().encode('héllo').subarray(1, 3))
new TextDecoder('utf-8', { fatal: true }).decode(new Uint8Array([0xff]))
~ new TextDecoder('latin1').decode(new Uint8Array([0xe9]))
[btoa(''), btoa('a'), btoa('\xff\0é'), atob('YQ=='), atob('YQ'), atob(' Y Q = = '), atob('/wDp')]
[() => btoa('😀'), () => atob('Y'), () => atob('a-b_')].map(attempt)
// URL
['https://User:p%40ss@EXAMPLE.com:443/a/../b c/é?q=1 2&r=é#h i', 'http://münchen.de', 'http://0x7f.1:8080', 'http://[::1]/', 'file:///C:/a/b', 'mailto:a@b.c', 'git+ssh://git@host/a.git', ' http://a\\b\n', 'data:text/plain,a b', 'https://a.com?', 'https://a.com/#', 'localhost:3000', 'blob:https://a.com/x', 'https://a.com/%zz/%7e?%zz'].map((text) => { const u = new URL(text); return [u.href, u.origin, u.protocol, u.username, u.password, u.host, u.hostname, u.port, u.pathname, u.search, u.hash] })
['', 'example.com', '/a', 'http://', 'http://a b', 'http://a:99999', 'git@github.com:a/b.git'].map((text) => [URL.canParse(text), attempt(() => new URL(text))])
['../c', '//b.com', '?x', '#y', '', '/', 'c/./d'].map((text) => new URL(text, new URL('https://a.com/a/b?q#h')).href)
{ const u = new URL('https://a.com/p?utm=1&b=2#h'); u.searchParams.delete('utm'); u.searchParams.append('c d', 'é&'); u.hash = ''; u.port = 81; u.pathname = 'x y'; u.hostname = 'B.com'; return [u.href, `${u}`, JSON.stringify({ u })] }
{ const u = new URL('https://a.com/?a=1'), p = u.searchParams; u.search = 'b=2'; const before = [...p]; p.delete('b'); const bare = u.href; u.href = 'http://c/?d=3'; u.protocol = 'https'; return [before, bare, p.get('d'), u.href] }
{ const p = new URLSearchParams('?b=1&a=2&b=3&c&=e&f=a+b%20%zz%C3=&&'); p.set('b', 9); p.sort(); return [[...p], p.size, p.has('c'), p.get('x'), p.getAll('a'), [...p.keys()], [...p.values()], `${p}`, Object.fromEntries(p)] }
[{ a: 1, b: [1, 2], c: undefined }, [['a', "~!*'() é"]], new Map([['k', 'v']]), new URLSearchParams('a=1'), undefined].map((init) => new URLSearchParams(init).toString())
new URLSearchParams([['a']])
{ try { new URL('x') } catch (error) { return [error instanceof TypeError, error.code, error.message] } }
