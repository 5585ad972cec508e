import type { Config } from "../config/schema.ts";
import { isStall, type Trouble } from "../contestants/provider-trouble.ts";
import type { Providers } from "../contestants/providers.ts";
import type { RoundEnding, RoundRequest } from "../contestants/round.ts";
import type { Box } from "../sandbox/box.ts";
import { cleanText } from "../sandbox/clean-text.ts";
import { runConnected } from "../sandbox/connected.ts";
import { createEgress, localNames } from "../sandbox/egress.ts";
import { createGateway } from "../sandbox/gateway/gateway.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Purse } from "../spending/budget.ts";
import { createMeter } from "../spending/meter.ts";
import { type Agent, type AgentSpec, type Turn, wireApiFor } from "./agent.ts";
import { createOutputReader } from "./output-reader.ts";
import { attachedFiles, withTaskMaterial } from "./prompts.ts";

interface Services {
  config: Config;
  sandbox: Sandbox;
  providers: Providers;
}

export interface AgentRun extends RoundRequest {
  spec: AgentSpec;
  agent: Agent;
  purse: Purse;
  box: Box;
  resumable: Turn["resumable"];
}

export interface AgentEnding extends RoundEnding {
  session: string | null;
  hasText: boolean;
  /** The agent did nothing that the arena could see, so its workspace is likely as it was. */
  wasIdle: boolean;
}

async function connect(
  { config, providers }: Services,
  { spec, purse }: AgentRun,
  endRound: (trouble: Trouble) => void,
) {
  if (spec.model === null) return null;
  const provider = await providers.get(spec.model.provider);
  const meter = createMeter(config.limits, spec.model.price, purse);
  const gateway = createGateway({ provider, model: spec.model.id, meter, endRound });
  const url = `http://${localNames(config.sandbox.allowHosts)[0]}:${gateway.port}`;
  return {
    meter,
    gateway,
    connection: { url, token: gateway.token, api: wireApiFor(spec, provider), model: spec.model.id },
  };
}

/** Runs an agent for one round, in its sandbox and behind the gateway. */
export async function runAgent(services: Services, run: AgentRun): Promise<AgentEnding> {
  const { agent, emit } = run;
  const cutShort = new AbortController();
  let verdict: Trouble | null = null;
  const model = await connect(services, run, (trouble) => {
    verdict ??= trouble;
    cutShort.abort();
  });

  const policy = { allowHosts: services.config.sandbox.allowHosts, anyPublicHost: false };
  const egress = createEgress(policy, (text) => emit({ type: "status", text }));
  const invocation = agent.invoke({
    ...withTaskMaterial(run),
    resumable: run.resumable,
    connection: model?.connection ?? null,
  });
  const reader = createOutputReader({ ...agent, emit });

  const startedAt = performance.now();
  let timedOut: { stalled: boolean } | undefined;
  const timer = setTimeout(() => {
    timedOut = { stalled: model !== null && isStall(model.gateway.silence(), run.seconds) };
    cutShort.abort();
  }, run.seconds * 1000);

  const exit = await runConnected(services.sandbox, {
    box: run.box,
    command: [...agent.program.command, ...invocation.args],
    env: { ...egress.env, ...agent.program.env, ...invocation.env },
    stdin: invocation.stdin,
    writes: invocation.writes ?? {},
    readOnly: agent.program.readOnly,
    files: { ...agent.program.files, ...invocation.files, ...attachedFiles(run.attachments) },
    services: [...egress.services, ...(model ? [model.gateway] : [])],
    signal: AbortSignal.any([run.signal, cutShort.signal]),
    onStdout: reader.push,
  }).finally(() => clearTimeout(timer));
  const seconds = (performance.now() - startedAt) / 1000;
  await model?.gateway.settled();

  // Agents cannot be trusted to report a provider's failure: some exit 0. The gateway saw it.
  const providerTrouble = model?.gateway.trouble() ?? null;
  const heard = reader.end({ finishedWell: exit.code === 0, dropPlainText: providerTrouble !== null });
  const ending = (status: RoundEnding["status"], trouble: Trouble | null): AgentEnding => {
    const { session, hasText } = heard;
    return {
      status,
      trouble,
      seconds,
      session,
      hasText,
      wasIdle: heard.steps === 0,
      tokens: model?.meter.used() ?? null,
    };
  };

  if (run.signal.aborted && exit.code === null) return ending("stopped", null);
  if (verdict) return ending("failed", verdict);
  if (exit.passedLimit) return ending("failed", { failure: exit.passedLimit, detail: "" });
  if (timedOut && exit.code === null) {
    return ending(
      "timed_out",
      timedOut.stalled ? { failure: "provider_stalled", detail: "" } : providerTrouble,
    );
  }
  if (providerTrouble) return ending("failed", providerTrouble);
  if (exit.code === 0 && heard.error === null) return ending("done", null);
  const detail = cleanText(`Exit code ${exit.code}. ${heard.error ?? ""}\n${exit.stderrTail}`).trim();
  return ending("failed", { failure: "crashed", detail: detail.slice(0, 4000) });
}
