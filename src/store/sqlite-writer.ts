// The thread that writes to SQLite. A commit waits for the disk, which can take half a second while
// workspaces are being copied, and a write can wait for another process's lock.

import { workerData } from "node:worker_threads";
import { answerQuestions } from "../config/threads.ts";
import { createExecutor, openDatabase, type Statement } from "./sqlite-connection.ts";

const database = openDatabase(workerData);
const execute = createExecutor(database);

answerQuestions(async (statement: Statement | "close") => {
  if (statement !== "close") return execute(statement);
  database.close();
  return { rows: [] };
});
