// TextEncoder, TextDecoder, atob and btoa, and the DOMException that they throw.
;({ encodeUTF8, decodeUTF8 }) => {
  class DOMException extends Error {
    constructor(message = "", name = "Error") {
      super(message)
      Object.defineProperty(this, "name", { value: name, configurable: true })
    }
  }

  class TextEncoder {
    get encoding() {
      return "utf-8"
    }

    encode(text = "") {
      return new Uint8Array(encodeUTF8(`${text}`))
    }
  }

  class TextDecoder {
    #fatal
    #ignoreBOM

    constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
      if (!/^utf-?8$/i.test(label)) throw new RangeError(`The "${label}" encoding is not supported`)
      this.#fatal = fatal
      this.#ignoreBOM = ignoreBOM
    }

    get encoding() {
      return "utf-8"
    }

    decode(input = new ArrayBuffer(0), options) {
      if (options?.stream) throw new RangeError("TextDecoder's stream option is not supported")
      const view = ArrayBuffer.isView(input) ? input : new DataView(input)
      const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
      const text = decodeUTF8(bytes)
      if (this.#fatal && text.includes("\ufffd") && new Uint8Array(encodeUTF8(text)).join() !== bytes.join()) {
        throw new TypeError("The encoded data was not valid for encoding utf-8")
      }
      return !this.#ignoreBOM && text.startsWith("\ufeff") ? text.slice(1) : text
    }
  }

  const invalid = () => new DOMException("Invalid character", "InvalidCharacterError")

  function btoa(data) {
    const text = `${data}`
    if (/[\u0100-\uffff]/.test(text)) throw invalid()
    return Uint8Array.from(text, (c) => c.charCodeAt(0)).toBase64()
  }

  function atob(data) {
    try {
      return Array.from(Uint8Array.fromBase64(`${data}`), (byte) => String.fromCharCode(byte)).join("")
    } catch {
      throw invalid()
    }
  }

  return { DOMException, TextEncoder, TextDecoder, btoa, atob }
}
