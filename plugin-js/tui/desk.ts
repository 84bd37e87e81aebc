import type { ControlInput, ControlOutput, ReadInput, ReadOutput } from "../abi.gen.ts"

/** What the keys need from a host. */
export interface Desk {
  control(input: ControlInput): Promise<ControlOutput>
  read(input: ReadInput): Promise<ReadOutput>
  confirm(title: string, message: string): Promise<boolean | undefined>
  prompt(title: string, value?: string): Promise<string | undefined>
  /** Gives the place of the choice. */
  select(title: string, choices: string[]): Promise<number | undefined>
  tell(message: string, tone: "info" | "success" | "error"): void
  openSession(sessionID: string): void
}
