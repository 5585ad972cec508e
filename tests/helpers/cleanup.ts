import { removeTemporaryFolders } from "./files.ts";

const running = [];

/** Closes something when the test file, or the benchmark, ends. */
export function closeLater(thing) {
  running.push(thing);
  return thing;
}

export async function cleanUp() {
  for (const thing of running.splice(0).reverse()) await thing.close();
  removeTemporaryFolders();
}
