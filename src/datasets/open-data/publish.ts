import { createWriteStream } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { pathToFileURL } from "node:url";
import { createRepo, HubApiError, uploadFiles } from "@huggingface/hub";
import type { Config } from "../../config/schema.ts";
import { keyFromEnv } from "../../config/secret.ts";
import { ArenaError, causeOf } from "../../protocol/arena-error.ts";
import { DATA_FILES } from "../../protocol/vocabulary.ts";
import { OPEN_DATA, type Source } from "./files.ts";

/** Writes the data set into a folder. An earlier export there is replaced only by a whole new one. */
export async function writeOpenData(source: Source, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const card = await readFile(join(folder, "README.md"), "utf8").catch(() => null);
  if (card !== null && !card.includes("se_arena_format:")) {
    throw new ArenaError(
      409,
      "folder_in_use",
      `${folder} has a README.md that is not an earlier export's. Choose another folder.`,
    );
  }
  const draftOf = (name: string) => join(folder, `.${name}.draft`);
  try {
    for (const name of DATA_FILES) await pipeline(OPEN_DATA[name](source), createWriteStream(draftOf(name)));
    for (const name of DATA_FILES) await rename(draftOf(name), join(folder, name));
  } finally {
    for (const name of DATA_FILES) await rm(draftOf(name), { force: true });
  }
}

/** Checks all that it can at once, and returns the way to upload a folder as a Hugging Face data set. */
export function hubUploader({ hub }: Config, env: NodeJS.ProcessEnv, name: string) {
  if (!/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) {
    throw new ArenaError(400, "invalid_input", `"${name}" is not a data set's name. Write it as OWNER/NAME.`);
  }
  if (!hub.tokenEnv) {
    throw new ArenaError(
      400,
      "missing_key",
      "Uploading needs a token that may write. Name its variable in the config, as `hub: { tokenEnv: HF_TOKEN }`.",
    );
  }
  const hubUrl = hub.url.replace(/\/+$/, "");
  const target = {
    repo: { type: "dataset", name } as const,
    hubUrl,
    accessToken: keyFromEnv(env, hub.tokenEnv, "The hub"),
  };

  return async (folder: string): Promise<string> => {
    try {
      // A token for one data set may not create any, so a refusal here says nothing yet.
      await createRepo(target).catch((error: unknown) => {
        if (!(error instanceof HubApiError && [403, 409].includes(error.statusCode))) throw error;
      });
      const files = DATA_FILES.map((path) => ({ path, content: pathToFileURL(join(folder, path)) }));
      await uploadFiles({ ...target, files, commitTitle: "Update the data set" });
      return `${hubUrl}/datasets/${name}`;
    } catch (error) {
      throw new ArenaError(502, "hub_error", `Cannot upload to ${name} at ${hubUrl}: ${causeOf(error)}`);
    }
  };
}
