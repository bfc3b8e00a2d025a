// What the pages use of the gateway's operations. Go reads an input's names in any case.

export interface Page {
  body: HTMLElement;
  tools: HTMLElement; // beside the title
  signal: AbortSignal; // of leaving it
  agent: string;
  agentPicker(): HTMLElement | null;
  argument: string; // what follows its name in the address
}

export interface TurnEvent { kind: string; text?: string; tool?: string; isError?: boolean }
export interface Reply { reply: string; outcome: string; approval?: string; notices?: string[] }
export interface Media { path: string; mime: string; name?: string }
export interface Line { role: string; text: string; images?: Media[]; tool?: string; gist?: string; isError?: boolean }
export interface Approval { id: string; agent: string; session?: string; from?: string; command: string; reason: string; always?: string[]; expiresAt: string }
export interface Day { date: string; answered: number; noModel: number; medianMs: number; costUsd: number; unpricedCalls: number }
export interface Incident { check: string; detail: string; startedAt: string; endedAt?: string; finding?: string }
export interface Happening { id: string; time: string; outcome: string; reason: string; chat: string; sender?: string; agent?: string; text: string }
export interface Permissions { network?: boolean; read?: string[]; write?: string[]; env?: string[] }
export interface Proposal { id: string; name: string; status: string; createdAt: string }
export interface Pairing { id: string; name?: string; code: string; createdAt: string; from: { channel: string; account?: string } }
export interface Schedule { kind: string; at?: string; every?: string; everyMs?: number; expr?: string; tz?: string }
interface Outcome { status: string; reason?: string; output?: string; delivery?: string; deliveryError?: string }
interface Target { agent: string; session?: string }
interface Named { agent: string; name: string }
interface OfAgent<Args> { agent: string; args: Args }

export interface Skill {
  name: string; description: string; location: string; source: string; reason: string;
  eligible: boolean; disabled: boolean; quarantined: boolean; command?: string; model?: string; warnings?: string[];
}

export interface Memory {
  id: string; layer: string; text: string; fidelity: string; scope: string; source: string; time: string; importance: number;
  speaker?: string; confidence?: number; effectiveness?: number; supersededBy?: string; history?: Memory[];
  entity?: string; relation?: string; value?: string;
}

export interface Job {
  id: string; name: string; enabled: boolean; schedule: Schedule; agentId?: string; origin?: string; nextRun?: string; lastStatus?: string;
  payload?: { kind: string; message?: string; text?: string; argv?: string[]; skill?: string; command?: string };
  delivery?: { mode?: string; channel?: string; to?: string };
  steps?: { name: string }[];
}

export interface Run extends Outcome {
  id: number; jobId: string; name?: string; slot: string; startedAt?: string; finishedAt?: string;
  steps?: (Outcome & { name: string; attempts: number; durationMs?: number })[];
}

export interface Council {
  id: string; status: string; question: string; mode: string; agent: string; createdAt: string; chair: string;
  questions?: string[]; context?: string; synthesis?: string; error?: string; usage: { input: number; output: number }; costUsd: number | null;
  members?: { model: string; letter: string; doubts?: string; answer?: string; review?: string; absent?: string }[];
}

/** Each operation's input and result. */
export interface Operations {
  status: [{}, {
    version: string; gateway: { since: string }; config: { path: string; error?: string; warnings: string[] }; pendingMessages: number; undeliveredReplies: number;
    agents: { id: string; default: boolean; model: string; skills: number; sandbox: { method: string; confined: boolean } }[];
    channels?: { channel: string; account: string; state: string; detail?: string }[];
  }];
  trends: [{ days: number }, { days: Day[] }];
  usage: [{ days: number }, {
    models?: { name: string; input: number; output: number; costUsd: number | null }[];
    budgets?: { agent?: string; dailyUsd?: number; dailyTokens?: number; spent: { usd: number; tokens: number } }[];
  }];
  "health.incidents": [number, { incidents?: Incident[] }];

  chat: [Target & { id: string; text: string; files?: { name: string; data: string }[] }, Reply];
  "chat.file": [{ agent: string; path: string }, Media];
  "sessions.list": [{ agent: string; limit: number; offset: number }, { sessions?: { key: string; entries: number; updatedAt: string }[] }];
  "sessions.page": [Target & { before?: number; limit?: number; unless?: string }, { lines: Line[]; before: number; version: string; pending?: { id: string; text: string } }];
  "approvals.list": [{}, { approvals: Approval[] }];
  "approvals.decide": [{ id: string; decision: string }, Reply];

  why: [{ limit: number; noRuns: boolean; before?: Happening }, { events?: Happening[] }];
  "why.trace": [string, { session?: string; reply?: string; steps: { kind: string; name?: string; detail?: string; atMs: number; ms: number; tokens?: number; failed?: boolean }[] }];
  "prompt.sizes": [Target, { window: number; parts: { name: string; tokens: number }[] }];

  "skills.list": [Target, { skills: Skill[] }];
  "skills.enable": [Named & { on: boolean }, {}];
  "skills.grant": [Named & { show?: boolean; revoke?: boolean }, { granted: Permissions; proposed: Permissions }];
  "skills.route": [{ agent: string; texts: string[]; top: number }, { decision: string; reason: string; skills: { name: string; score: number }[] }[]];
  "workshop.list": [Target, { proposals: Proposal[] }];
  "workshop.inspect": [{ id: string }, {
    changes: { path: string; kind: string; diff?: string }[]; permissions: Permissions;
    findings: { severity: string; file: string; line: number; reason: string }[];
  }];
  "workshop.apply": [{ id: string }, {}];
  "workshop.reject": [{ id: string }, {}];

  "memory.list": [OfAgent<{ layer: string; limit: number; cursor?: number }>, { memories?: Memory[]; next?: number }];
  "memory.search": [OfAgent<{ texts: string[]; scope: string; layer: string; limit: number; peek: boolean }>, { results?: Memory[] }[]];
  "memory.show": [OfAgent<string>, Memory];
  "memory.graph": [OfAgent<{ entity: string; scope: string; hops: number; limit: number }>, { edges: Memory[] }];
  "memory.correct": [OfAgent<{ id: string; text?: string; value?: string }>, Memory];
  "memory.promote": [OfAgent<string>, Memory];
  "memory.forget": [OfAgent<string>, { files?: string[]; sessions?: string[] }];

  "cron.list": [{ builtin: boolean; offset?: number; limit: number }, { jobs?: Job[] }];
  "cron.get": [string, { nextRuns?: string[] }];
  "cron.add": [Job, { nextRuns?: string[] }];
  "cron.edit": [Job, { nextRuns?: string[] }];
  "cron.enable": [{ id: string; on: boolean }, {}];
  "cron.remove": [string, {}];
  "cron.run": [{ id: string; key: string }, Run];
  "cron.runs": [{ job: string; before?: number; limit: number }, { runs?: Run[] }];

  "council.run": [{ agent: string; turn?: string; question?: string; mode?: string; noQuestions?: boolean; id?: string; answer?: string }, Council];
  "council.list": [{ limit: number; offset?: number }, { councils: Council[] }];
  "council.show": [string, Council];

  "whatsapp.login": [{}, { changed: boolean; number?: string }];
  qr: [string, string[]];
  "pairing.list": [{}, { requests?: Pairing[]; approved?: Pairing[] }];
  "pairing.approve": [{ channel: string; account?: string; code: string; notify: boolean }, { owner: boolean }];
  "pairing.revoke": [{ channel: string; sender: string }, number];
  "responder.explain": [{ agent: string; stdin: string }, { respond: boolean; reason: string; topic: string; score: number; reply: string; warnings?: string[] }];
}
