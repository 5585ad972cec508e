import type { Config } from "../../config/schema.ts";
import { keyFromEnv } from "../../config/secret.ts";
import type { Forge, ForgeType } from "./forge.ts";
import { github } from "./github.ts";
import { gitlab } from "./gitlab.ts";
import { huggingface } from "./huggingface.ts";
import type { ForgeKind } from "./kind.ts";

export const FORGE_KINDS: Record<ForgeType, ForgeKind> = { github, gitlab, huggingface };

const API_PATHS: Record<ForgeType, string> = { github: "/api/v3", gitlab: "/api/v4", huggingface: "/api" };
const GITHUB_LOG_HOSTS =
  /^(.+\.actions\.githubusercontent\.com|productionresultssa\d+\.blob\.core\.windows\.net)$/;

const BUILT_IN: Config["forges"] = [
  { type: "github", host: "github.com" },
  { type: "gitlab", host: "gitlab.com" },
  { type: "huggingface", host: "huggingface.co" },
];

function toForge(
  { type, host, apiUrl, gitUrl, tokenEnv }: Config["forges"][number],
  env: NodeJS.ProcessEnv,
): Forge {
  const token = tokenEnv ? keyFromEnv(env, tokenEnv, `The forge ${host}`) : null;
  const isGitHubCom = host === "github.com" && apiUrl === undefined;
  const usualApi = isGitHubCom ? "https://api.github.com" : `https://${host}${API_PATHS[type]}`;
  const trimmed = (url: string) => url.replace(/\/+$/, "");
  return {
    type,
    host,
    token,
    apiUrl: trimmed(apiUrl ?? usualApi),
    gitUrl: trimmed(gitUrl ?? `https://${host}`),
    logHosts: isGitHubCom ? GITHUB_LOG_HOSTS : null,
  };
}

/** The only forges that the arena ever contacts. An entry for a built-in host replaces that. */
export function configuredForges({ forges }: Config, env: NodeJS.ProcessEnv): Forge[] {
  const others = BUILT_IN.filter(({ host }) => !forges.some((entry) => entry.host === host));
  return [...forges, ...others].map((entry) => toForge(entry, env));
}
