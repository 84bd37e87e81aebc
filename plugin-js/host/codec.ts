import { Decoder, Encoder } from "@msgpack/msgpack"

const KEPT_BUFFER_BYTES = 1 << 20
const newEncoder = () => new Encoder({ ignoreUndefined: true })
const decoder = new Decoder()
let encoder = newEncoder()

/** Encodes a message whose numbers are all integers. The bytes are valid until the next call. */
export function encode(message: unknown): Uint8Array {
  const bytes = encoder.encodeSharedRef(message)
  // An encoder never shrinks its buffer.
  if (bytes.length > KEPT_BUFFER_BYTES) encoder = newEncoder()
  return bytes
}

/** Decodes a message. Its byte fields are views of `bytes`. */
export function decode<Message>(bytes: Uint8Array): Message {
  return decoder.decode(bytes) as Message
}
