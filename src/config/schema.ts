import { z } from "zod";
import { AgentEntry, ModelEntry, ProviderAddress, ProviderName } from "../protocol/contestant.ts";
import { WebUrl } from "../protocol/text.ts";
import { labelOf } from "../protocol/vocabulary.ts";

/** YAML reads a key with nothing under it as null, which is how a commented-out section looks. */
function section<S extends z.ZodType>(schema: S, empty: object) {
  return z
    .unknown()
    .optional()
    .transform((value): unknown => value ?? empty)
    .pipe(schema);
}

export const RoundSeconds = z.number().positive().max(86_400);
const Count = z.int().positive();

const KeyVariable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not the key itself");

const Provider = ProviderAddress.extend({
  apiKeyEnv: KeyVariable.optional(),
});

const Limits = z.strictObject({
  chatSeconds: RoundSeconds.optional(),
  agentSeconds: RoundSeconds.optional(),
  battlesPerDay: z.int().nonnegative().default(50),
  roundTokens: Count.optional(),
  roundDollars: z.number().positive().optional(),
});

const Sandbox = z.strictObject({
  mounts: section(z.array(z.string().min(1)), []),
  allowHosts: section(z.array(z.string().min(1).toLowerCase()), []),
  env: section(z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.coerce.string()), {}),
  capacity: z.int().min(2).default(4),
  processes: Count.default(1024),
  memoryMb: Count.default(4096),
  diskMb: Count.default(4096),
  outputMb: Count.default(64),
});

const Forge = z.strictObject({
  type: z.enum(["github", "gitlab", "huggingface"]),
  host: z
    .string()
    .toLowerCase()
    .regex(/^[\w.-]+(:\d+)?$/, "must be a host's name, such as git.example.com"),
  apiUrl: WebUrl.optional(),
  gitUrl: z
    .string()
    .regex(/^(?!https?:\/\/[^/]*@)[^-]/, "must not hold a token: name that under tokenEnv")
    .optional(),
  tokenEnv: KeyVariable.optional(),
});

const Repositories = z.strictObject({
  maxMb: z.number().positive().default(1024),
  fetchSeconds: RoundSeconds.default(120),
  cacheMb: z.number().positive().default(10_240),
});

const Context = z.strictObject({
  tokens: z.int().min(1000).max(1_000_000).default(16_000),
  overflow: z.enum(["drop", "summarize"]).default("drop"),
});

const Fields = z.strictObject({
  publicUrl: WebUrl.refine((url) => URL.parse(url)?.pathname === "/", "must have no path").optional(),
  signUp: z.enum(["open", "invitation"]).optional(),
  providers: section(z.record(ProviderName, Provider), {}),
  models: section(z.array(ModelEntry), []),
  agents: section(z.array(AgentEntry), []),
  limits: section(Limits, {}),
  selfMatchShare: z.number().min(0).max(1).default(0.05),
  localRepositories: section(z.array(z.string().min(1)), []),
  forges: section(z.array(Forge), []),
  repositories: section(Repositories, {}),
  context: section(Context, {}),
  sandbox: section(Sandbox, {}),
});

export const Config = section(Fields, {}).superRefine((config, context) => {
  for (const list of ["models", "agents"] as const) {
    const labels = config[list].map(labelOf);
    const repeat = labels.findIndex((label, index) => labels.indexOf(label) < index);
    if (repeat >= 0) {
      const message = `"${labels[repeat]}" is listed twice. Give each its own name.`;
      context.addIssue({ code: "custom", path: [list, repeat], message });
    }
  }
});
export type Config = z.output<typeof Config>;
