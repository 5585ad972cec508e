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
  ...[`AWS_SECRET_ACCESS_KEY=Qz7r${RANDOM}`, `aws_secret_access_key = "Qz7r${RANDOM}"`].map((text) => [
    text,
    RANDOM.slice(-8),
  ]),
  ...[
    'const apiKey: string = "%"',
    'os.environ["API_KEY"] = "%"',
    'OPENAI_KEY="%"',
    "DB_PASS=%",
    "password = %",
    "define('DB_PASSWORD', '%')",
    "ENV API_KEY %",
    "- name: DB_PASSWORD\n  value: %",
    "AccountKey=%;Suffix=x",
    "curl -s -u admin:% https://example.com",
    "mysql --password %",
  ].map((text) => [text.replace("%", "Zx81kkqpLm"), "Zx81"]),
  ...[
    "POSTGRES_PASSWORD: changeme",
    "spring.datasource.password=changeme",
    "<password>changeme</password>",
  ].map((text) => [text, "changeme"]),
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
  'if (key.startsWith("-----BEGIN PRIVATE KEY-----")) {\n  return load(key);',
  'credentials: "include"',
  '"jsonwebtoken": "^9.0.2"',
  'token_type = "bearer"',
  'show ? "password" : "text"',
  'input("Password: ") + other("x")',
  "icon@2x.png",
  "W@x.transpose()",
  "token = tokens[0]",
  "if (token === other1) return",
])("%j stays as it is", async (text) => {
  expect(await scrub(text)).toBe(text);
});
