import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder, writeFiles } from "./files.ts";
import { serveOnLoopback } from "./loopback.ts";

export const tarball = (files) =>
  execFileSync("tar", ["-czf", "-", "."], { cwd: writeFiles(temporaryFolder(), files) });
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** An npm registry, a Python package index and a download site on loopback, with the config that lets a sandbox use them. */
export async function startRegistry() {
  const files = new Map();
  const requests = [];
  const server = await serveOnLoopback((request, response) => {
    requests.push(request.url);
    const { body, type = "application/octet-stream" } = files.get(request.url) ?? {};
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });

  return {
    ...server,
    requests,
    sandbox: {
      allowHosts: [server.host],
      env: { NPM_CONFIG_REGISTRY: server.url, PIP_INDEX_URL: `${server.url}/simple` },
    },

    publishFile(path, body) {
      files.set(path, { body });
      return server.url + path;
    },

    publishNpm(manifest, sources) {
      const folder = writeFiles(join(temporaryFolder(), "package"), {
        ...sources,
        "package.json": JSON.stringify(manifest),
      });
      const url = this.publishFile(
        `/${manifest.name}.tgz`,
        execFileSync("tar", ["-czf", "-", "package"], { cwd: join(folder, "..") }),
      );
      const versions = {
        [manifest.version]: { ...manifest, hasInstallScript: true, dist: { tarball: url } },
      };
      files.set(`/${manifest.name}`, {
        type: "application/json",
        body: JSON.stringify({ name: manifest.name, "dist-tags": { latest: manifest.version }, versions }),
      });
    },

    publishWheel(name, source, script) {
      const info = `${name}-1.0.dist-info`;
      const cwd = writeFiles(temporaryFolder(), {
        [`${name}.py`]: source,
        [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
        [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        [`${info}/entry_points.txt`]: script ? `[console_scripts]\n${script} = ${name}:main\n` : "",
        [`${info}/RECORD`]: "",
      });
      execFileSync("/usr/bin/python3", ["-m", "zipfile", "-c", "wheel.zip", `${name}.py`, info], { cwd });
      const url = this.publishFile(`/${name}-1.0-py3-none-any.whl`, readFileSync(join(cwd, "wheel.zip")));
      files.set(`/simple/${name}/`, {
        type: "text/html",
        body: `<!DOCTYPE html><a href="${url}">${name}-1.0-py3-none-any.whl</a>`,
      });
    },
  };
}
