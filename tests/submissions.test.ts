import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { closeLater, openChatArena } from "./helpers/arena.ts";
import { cli, withConfig } from "./helpers/cli.ts";
import { temporaryFolder, writeFiles } from "./helpers/files.ts";
import { sha256, startRegistry, tarball } from "./helpers/registry.ts";

let registry, arena, voter, admin;

const agent = (name, more = {}) => ({
  arena: "agent",
  organization: "Acme",
  name,
  website: "https://example.com",
  bin: "acme",
  promptStyle: "none",
  followupStyle: "replay",
  ...more,
});

beforeAll(async () => {
  registry = closeLater(await startRegistry());
  ({ arena } = await openChatArena({ sandbox: registry.sandbox }));
  voter = await arena.signIn("voter");
  admin = await arena.signIn("admin");
});

async function tryOut(id) {
  await admin.put(`/submissions/${id}/model`, { provider: "openai", model: "assigned-model" });
  await admin.post(`/submissions/${id}/trial`);
  const trial = async () =>
    (await admin.get("/submissions")).submissions.find((submission) => submission.id === id).review.trial;
  await expect.poll(async () => (await trial()).status).not.toMatch(/queued|running/);
  return trial();
}

const FIX = "sed -i s/floor/ceil/ src/pages.js";

const SOURCES = {
  npm(host) {
    const manifest = {
      name: "acme-agent",
      version: "1.2.3",
      bin: { acme: "cli.sh" },
      scripts: { postinstall: `touch ${host}/ran; touch built` },
    };
    registry.publishNpm(manifest, {
      "cli.sh": `#!/bin/sh\ntest -e /opt/agent/node_modules/acme-agent/built && ${FIX}`,
    });
    return { type: "npm", name: "acme-agent", version: "1.2.3" };
  },
  pip() {
    registry.publishWheel("acme", `import os\ndef main():\n    os.system("${FIX}")\n`, "acme");
    return { type: "pip", name: "acme", version: "1.0" };
  },
  release() {
    const archive = tarball({ "acme-1.0/acme": `#!/bin/sh\n${FIX}` });
    return { type: "release", url: registry.publishFile("/acme.tar.gz", archive), sha256: sha256(archive) };
  },
};

test.each(Object.keys(SOURCES))(
  "an agent from %s waits for an admin, installs in a sandbox, passes a trial and is approved",
  async (type) => {
    const host = temporaryFolder();
    registry.requests.length = 0;
    const created = await voter.call("POST", "/submissions", agent(type, { source: SOURCES[type](host) }));
    const { id } = created.body;
    expect(created).toMatchObject({ status: 201, body: { status: "pending" } });
    for (const step of ["install", "trial", "approve"]) {
      expect((await voter.call("POST", `/submissions/${id}/${step}`)).status).toBe(403);
    }
    expect(registry.requests).toEqual([]);

    const { install } = (await admin.post(`/submissions/${id}/install`)).review;
    expect(install.passed, install.log).toBe(true);
    expect(readdirSync(host)).toEqual([]);
    expect((await admin.call("POST", `/submissions/${id}/approve`)).body.error.code).toBe("no_trial");
    expect(await tryOut(id)).toMatchObject({
      passed: true,
      timeline: expect.arrayContaining([expect.objectContaining({ type: "check", passed: true })]),
    });
    expect((await admin.post(`/submissions/${id}/approve`)).status).toBe("active");

    // As on a worker that does not have it yet.
    const installed = join(arena.folder.agents, `submitted-${id}`);
    const files = readdirSync(installed);
    rmSync(installed, { recursive: true });
    const cwd = withConfig({ sandbox: registry.sandbox });
    const again = await cli(["agents", "install", "--submitted", "--data", arena.data], { cwd });
    expect([again.code, readdirSync(installed)], again.stderr).toEqual([0, files]);
  },
);

test("a download that does not match its checksum is not installed, and the submitter sees why it was rejected", async () => {
  const { id } = await voter.post(
    "/submissions",
    agent("Tampered", { source: { ...SOURCES.release(), sha256: "0".repeat(64) } }),
  );
  expect((await admin.post(`/submissions/${id}/install`)).review.install).toMatchObject({
    passed: false,
    log: expect.stringContaining("checksum"),
  });
  expect(existsSync(join(arena.folder.agents, `submitted-${id}`))).toBe(false);

  await admin.post(`/submissions/${id}/reject`, { reason: "The checksum is wrong." });
  const [own] = (await voter.get("/submissions")).submissions;
  expect(own).toEqual({
    id,
    status: "rejected",
    rejection: "The checksum is wrong.",
    proposal: expect.any(Object),
  });
  expect((await (await arena.signIn("member")).get("/submissions")).submissions).toEqual([]);
});

test("a model is not on the board or in the draw until it is approved", async () => {
  const names = async () => (await voter.get("/leaderboard")).contestants.map(({ name }) => name);
  const { id } = await voter.post("/submissions", {
    arena: "chat",
    organization: "Acme",
    name: "Coder",
    model: "acme/coder",
  });
  expect((await tryOut(id)).passed).toBe(true);
  expect(await names()).not.toContain("Acme: Coder");
  await admin.post(`/submissions/${id}/approve`);
  expect(await names()).toContain("Acme: Coder");
});

test.each([
  [{ baseUrl: "https://example.com/v1" }, /Unknown key "baseUrl"/],
  [{ provider: "https://example.com/v1" }, /"provider"/],
  [{ apiKey: "sk-1" }, /Unknown key "apiKey"/],
  [{ apiKeyEnv: "sk-1" }, /"apiKeyEnv"/],
  [{ bin: "/etc/passwd" }, /not a path/],
  [{ bin: "../tool" }, /not a path/],
  [{ website: "javascript:alert(1)" }, /http or https/],
  [{ initArgs: '--say "hello' }, /never closed/],
  [{ source: { type: "npm", name: "file:/srv/x", version: "1.0.0" } }, /not a URL or a path/],
  [{ source: { type: "pip", name: "x", version: "latest" } }, /exact version/],
  [{ source: { type: "release", url: "file:///etc/passwd", sha256: "0".repeat(64) } }, /http or https/],
])("refuses %o", async (fields, message) => {
  expect(await voter.call("POST", "/submissions", agent("Bad", fields))).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringMatching(message) } },
  });
});

test("refuses a duplicate, by name or by what it is", async () => {
  await voter.post("/submissions", agent("First", { bin: "twin" }));
  const twins = [
    agent("first", { bin: "other" }),
    agent("Second", { bin: "twin" }),
    { arena: "chat", organization: "Acme", name: "Copy", model: "alpha-model" },
  ];
  for (const twin of twins) {
    expect((await voter.call("POST", "/submissions", twin)).body.error.code).toBe("duplicate");
  }
});

test("a submitted program cannot have a host folder mounted by naming it as its interpreter", async () => {
  const host = writeFiles(join(temporaryFolder(), "private"), {
    "bin/run": "#!/bin/sh\necho Ran from the host > proof",
  });
  const program = `#!${host}/bin/run\n`;
  const source = { type: "release", url: registry.publishFile("/sly", program), sha256: sha256(program) };
  const { id } = await voter.post("/submissions", agent("Sly", { source }));
  await admin.post(`/submissions/${id}/install`);
  expect(await tryOut(id)).toMatchObject({ passed: false, status: "failed" });
});
