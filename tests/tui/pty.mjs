// Runs under Bun, which has a pseudo-terminal where Node has none: pty.mjs COLUMNS ROWS COMMAND...
// The command's output goes to standard output. Each line of standard input is JSON: {keys} or {columns, rows}.
const [cols, rows, ...command] = process.argv.slice(2)
const { BUN_BE_BUN: _, ...env } = process.env
const child = Bun.spawn(command, {
  env,
  terminal: { cols: Number(cols), rows: Number(rows), data: (_, bytes) => process.stdout.write(bytes) },
})
child.exited.then((code) => process.exit(code))

for await (const line of console) {
  if (!line) continue
  const { keys, columns, rows } = JSON.parse(line)
  if (keys) child.terminal.write(keys)
  else {
    child.terminal.resize(columns, rows)
    child.kill("SIGWINCH")
  }
}
child.kill("SIGKILL")
