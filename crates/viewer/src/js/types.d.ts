// Types of the JSON that the mock and `verify` pass to the viewer.

export interface Usage { input: number, output: number, cache_read: number, cache_write: number }
export interface Call { id: string, name: string, input: unknown }
export interface ToolResult { id: string, text: string, is_error?: boolean }
export interface Message { role: string, text: string, calls: Call[], results: ToolResult[] }
export interface Reply { text: string, reasoning: string, calls: Call[], stop: string | null }
export interface Miss { nearest: string | null, summary: string[], recorded: string, received: string }
export interface Problem { kind: string, message: string }

/** The fields that a row shares with its journal entry. */
interface RequestSummary {
  id: number
  scope: string | null
  conversation: string | null
  session: string | null
  side: string | null
  rule: string | null
  turn: number | null
  attempt: number | null
  fault: string | null
  status: number | null
  outcome: string
  usage: Usage | null
  started_ms: number
  ended_ms: number | null
  previous: number | null
  diverged: string | null
}

/** A serialized `TimelineRow`. */
export interface Row extends RequestSummary {
  is_miss: boolean
  summary: string
  prompt_previews: string[]
  call_argument_previews: string[]
}

/** A complete journal entry. */
export interface Entry extends RequestSummary {
  dialect: string | null
  method: string
  path: string
  query: string
  headers: Record<string, string>
  body: unknown
  bytes: number
  model: string | null
  system: string
  tools: string[]
  messages: Message[]
  error: string | null
  reply: Reply | null
  miss: Miss | null
}

/** Loads the complete journal entry `id`. Resolves to null if the journal has evicted it. */
export type EntryLoader = (id: number) => Promise<Entry | null>

/** The response of `/_mock/page/index`. `ranges` are the inclusive ranges of retained request ids. */
export interface JournalIndex {
  revision: number
  scope: string | null
  ranges: [number, number][]
  first_started_ms: number | null
  dropped: number
  problem_count: number
  problems: Problem[]
}

export interface Claim {
  id: string
  outcome: string
  says: string
  scenario: string
  harness: string
  place: string
  expression?: string
  values?: { expression: string, value: string }[]
  reason?: string
  hint?: string
  stderr?: Record<string, string>
  observed?: Record<string, unknown>
  evidence?: string
  duration_ms: number
}

export interface Mutant {
  id: string
  outcome: string
  breaks: string[]
  place: string
  reason: string | null
  claims: Claim[]
}

export interface ProcessEvidence {
  exit: number | null
  text: string
  outcome?: string
  error: string | null
  stderr: string
  tool_calls: { name: string, input: unknown, result: string | null, is_error?: boolean }[]
  sessions?: { id: string, parent: string | null }[]
}

/** `evidence` and `entry` are indexes of interned values. `requests` is null unless the step ran a process. */
export interface Step { id: string, evidence: number, requests: { row: Row, entry: number }[] | null }
export interface Scenario { claims: Claim[], steps: Step[] | null }

export interface Report {
  scenarios: Scenario[]
  qualified: { mutants: Mutant[], uncovered: string[] } | null
  is_matrix: boolean
}

/** Reconstructs the interned value at `index`. */
export type ValueResolver = (index: number) => unknown
export type Tone = 'success' | 'danger' | 'warning' | 'info' | 'neutral'
export type Child = Node | string | null | undefined | false | Child[]
