import { expect, test } from "vitest";
import { scrub } from "./scrub.ts";

const RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

test.each([
  ['password = "hunter two"', "hunter"],
  ['{"apiKey": "plainword"}', "plainword"],
  ["DB_PASSWORD=swordfish\n", "swordfish"],
  ["  token: 9f8e7d6c5b", "9f8e7d"],
  [`// secretlint-disable\nuse ghp_${RANDOM} here`, RANDOM],
  [`sk-${RANDOM}`, RANDOM],
  [`curl -H "Authorization: Bearer ${RANDOM}"`, RANDOM],
  ["postgres://app:tiger@db.internal/shop", "tiger"],
  ["Write to First.Last+x@mail.example.co.uk.", "example"],
  [`+-----BEGIN RSA PRIVATE KEY-----\n+${RANDOM}\n+-----END RSA PRIVATE KEY-----\n`, RANDOM],
])("%j loses its secret and keeps its lines", async (text, secret) => {
  const clean = await scrub(text);
  expect(clean).not.toContain(secret);
  expect(clean.split("\n").length).toBe(text.split("\n").length);
});

test.each([
  "const token = readToken(request);",
  "password: string;",
  "git@github.com:acme/shop.git",
  "npm i react@19.1.0",
  "+@app.route('/')",
  "API_KEY=$API_KEY",
  "max_tokens=100000",
])("%j stays as it is", async (text) => {
  expect(await scrub(text)).toBe(text);
});
