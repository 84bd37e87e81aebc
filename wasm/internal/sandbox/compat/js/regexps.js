// Regular expressions whose source goja mishandles.
;() => {
  const Native = /a/.constructor
  const compiled = new Map() // by flags and source as written
  const written = new Map() // the source as written, by the source in use

  const ATOM = /\[(?:\\[\s\S]|[^\]\\])*\]|\\u[\da-fA-F]{4}|\\?[\s\S]/g
  const hasSurrogate = (atom) => /\\u[dD][89a-fA-F]/.test(atom) || atom.split("").some((unit) => !unit.isWellFormed())
  const escapeSurrogates = (atom) =>
    atom.replace(/\\?[\s\S]/g, (unit) =>
      unit.isWellFormed() ? unit : `\\u${unit.charCodeAt(unit.length - 1).toString(16)}`,
    )

  // Without the u flag an emoji is two surrogates. The matcher's shortcuts keep literal text as
  // UTF-8, which cannot hold them, so /✅|🚀/ finds no rocket. A double negation has no shortcut.
  // It also takes two classes of surrogates for the same one, so each gets a noncharacter of its own.
  function disguise(source) {
    let classes = 0
    return source.replace(ATOM, (atom) => {
      if (!hasSurrogate(atom)) return atom
      if (atom[0] !== "[") return `(?:(?![^${escapeSurrogates(atom)}])[^])`
      const own = `\\u${(0xfdd0 + (classes++ % 32)).toString(16)}`
      const others = `[^${own}-${own}${escapeSurrogates(atom.slice(atom[1] === "^" ? 2 : 1, -1))}]`
      return atom[1] === "^" ? others : `(?:(?!${others})[^])`
    })
  }

  function mend(regexp) {
    const { source, flags } = regexp
    const key = `${flags}/${source}`
    if (!compiled.has(key)) {
      const mended = new Native(regexp.unicode ? source : disguise(source), flags)
      compiled.set(key, mended)
      written.set(mended.source, source)
    }
    return regexp.compile(compiled.get(key))
  }

  // goja also shows a slash as \u002f.
  function asWritten(inUse) {
    const source = inUse.replace(ATOM, (atom) =>
      atom.replace(/\\u002f|\\./g, (one) => (one !== "\\u002f" ? one : atom[0] === "[" ? "/" : "\\/")),
    )
    return written.get(source) ?? source
  }

  return { mend, asWritten, fromText: (source, flags) => mend(new Native(source, flags)) }
}
