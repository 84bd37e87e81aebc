// An editor's side of TypeScript's language server, with default settings.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { pathToFileURL } from "node:url"
import { TSC } from "./tsc.mjs"

export class Editor {
  #server
  #unread = Buffer.alloc(0)
  #waiting = new Map()
  #sent = 0
  #texts = new Map()

  static async open(folder) {
    const editor = new Editor()
    editor.#server = spawn(process.execPath, [TSC, "--lsp", "--stdio"], {
      cwd: folder,
      stdio: ["pipe", "pipe", "ignore"],
    })
    editor.#server.stdout.on("data", (data) => editor.#read(data))
    await editor.#ask("initialize", { processId: process.pid, rootUri: pathToFileURL(folder).href, capabilities: {} })
    editor.#send({ method: "initialized", params: {} })
    return editor
  }

  /** Opens a file with this text, which is not saved. */
  show(file, text) {
    const uri = pathToFileURL(file).href
    if (this.#texts.has(file)) this.#send({ method: "textDocument/didClose", params: { textDocument: { uri } } })
    this.#texts.set(file, text)
    this.#send({
      method: "textDocument/didOpen",
      params: { textDocument: { uri, languageId: "javascript", version: 1, text } },
    })
  }

  /** The underlined errors, as "line: message". */
  async errors(file) {
    const { items } = await this.#ask("textDocument/diagnostic", { textDocument: { uri: pathToFileURL(file).href } })
    return items.filter((item) => item.severity === 1).map((item) => `${item.range.start.line + 1}: ${item.message}`)
  }

  /** What is offered with the cursor after the last `before` in the file. */
  async completions(file, before) {
    const list = await this.#ask("textDocument/completion", this.#after(file, before))
    return (list?.items ?? []).map((item) => item.label.replace(/\?$/, ""))
  }

  async hover(file, before) {
    return (await this.#ask("textDocument/hover", this.#after(file, before))).contents.value
  }

  async close() {
    await this.#ask("shutdown")
    this.#send({ method: "exit" })
    this.#server.stdin.end()
    await once(this.#server, "exit")
  }

  #after(file, before) {
    const text = this.#texts.get(file)
    const lines = text.slice(0, text.lastIndexOf(before) + before.length).split("\n")
    return {
      textDocument: { uri: pathToFileURL(file).href },
      position: { line: lines.length - 1, character: lines.at(-1).length },
    }
  }

  #ask(method, params) {
    const id = ++this.#sent
    this.#send({ id, method, params })
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }))
  }

  #send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message })
    this.#server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`)
  }

  #read(data) {
    this.#unread = Buffer.concat([this.#unread, data])
    for (;;) {
      const header = /^Content-Length: (\d+)\r\n\r\n/.exec(this.#unread.toString("latin1", 0, 40))
      const end = header && header[0].length + Number(header[1])
      if (!header || this.#unread.length < end) return
      const { id, method, result, error } = JSON.parse(this.#unread.toString("utf8", header[0].length, end))
      this.#unread = this.#unread.subarray(end)
      if (method && id !== undefined) this.#send({ id, result: null })
      else if (error) this.#waiting.get(id).reject(new Error(error.message))
      else if (!method) this.#waiting.get(id).resolve(result)
    }
  }
}
