import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A bundler plugin that writes the licence of every package in the bundle to one file. */
export function licenceNotices(fileName) {
  return {
    name: "licence-notices",
    generateBundle(_options, bundle) {
      const modules = Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? []);
      const folders = new Set(
        modules.flatMap((id) => id.match(/^[^\0].*node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/)?.[0] ?? []),
      );
      const notices = [...folders].sort().map((folder) => {
        const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
        const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
        return [
          `${name} ${version} (${license})`,
          ...texts.map((file) => readFileSync(join(folder, file), "utf8")),
        ].join("\n\n");
      });
      this.emitFile({ type: "asset", fileName, source: notices.join(`\n${"-".repeat(80)}\n`) });
    },
  };
}
