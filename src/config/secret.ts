import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { ArenaError, hasCode } from "../protocol/arena-error.ts";

const MIN_LENGTH = 32;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

async function readOrCreate(file: string): Promise<string> {
  const fresh = randomBytes(32).toString("base64url");
  await writeFile(file, fresh, { flag: "wx", mode: 0o600, flush: true }).catch((error: unknown) => {
    if (!hasCode(error, "EEXIST")) throw error;
  });
  return (await readFile(file, "utf8")).trim();
}

/** The arena's secret: `SE_ARENA_SECRET`, or a file in the data folder that is made on first use. */
export async function loadSecret(folder: { secret: string }, env: NodeJS.ProcessEnv): Promise<string> {
  const secret = env.SE_ARENA_SECRET || (await readOrCreate(folder.secret));
  if (secret.length >= MIN_LENGTH) return secret;

  const source = env.SE_ARENA_SECRET ? "SE_ARENA_SECRET" : folder.secret;
  throw new ArenaError(500, "weak_secret", `${source} needs at least ${MIN_LENGTH} characters.`);
}

/** A key of its own for each use of the secret. */
export function deriveKey(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "se-arena", purpose, 32));
}

/** Encrypts text for the store, as base64 of nonce, ciphertext and tag. */
export function seal(secret: string, text: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, deriveKey(secret, "seal"), nonce);
  const ciphertext = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
  return Buffer.concat([nonce, ciphertext, cipher.getAuthTag()]).toString("base64");
}

/** The inverse of `seal`. Null if the text was sealed with another secret. */
export function unseal(secret: string, sealed: string): string | null {
  const bytes = Buffer.from(sealed, "base64");
  try {
    const decipher = createDecipheriv(CIPHER, deriveKey(secret, "seal"), bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const text = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
    return Buffer.concat([text, decipher.final()]).toString("utf8");
  } catch {
    return null;
  }
}

/** The value of a variable that the config names for a key or a token. */
export function keyFromEnv(env: NodeJS.ProcessEnv, variable: string, owner: string): string {
  const key = env[variable]?.trim();
  if (key) return key;
  const message = `${owner} takes its key from ${variable}, which is not set. Set it and start again.`;
  throw new ArenaError(400, "missing_key", message);
}
