// What the formatters share. They know English alone, and refuse what they would get wrong.
;() => {
  function unsupported(what) {
    throw new RangeError(`${what} is not supported in a workflow script`)
  }

  // Gives the locale that is asked for, if it is one of those known.
  function localeOf(locales, known) {
    const first = [locales ?? []].flat()[0] ?? "default"
    const locale = /^(default|en)$/i.test(first)
      ? "en-US"
      : known.find((name) => name.toLowerCase() === `${first}`.toLowerCase())
    return locale ?? unsupported(`The locale "${first}" (the known ones are ${known.join(", ")})`)
  }

  // Reads options. In `allowed`, a list names the values that work, with the default first.
  function optionsOf(given, allowed) {
    const options = {}
    for (const [name, values] of Object.entries(allowed)) {
      const value = given?.[name]
      if (value !== undefined && !values.includes(value)) unsupported(`The value "${value}" for the option ${name}`)
      options[name] = value ?? values[0]
    }
    return options
  }

  return { unsupported, localeOf, optionsOf }
}
