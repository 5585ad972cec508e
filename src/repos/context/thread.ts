// The context thread: reading and ranking a repository's files would hold up the event loop for a second or more.

import { constants, getPriority, setPriority } from "node:os";
import { answerQuestions } from "../../config/threads.ts";
import { buildContext } from "./build.ts";

// Only on Linux does this apply to the one thread, and not to the whole server.
if (process.platform === "linux")
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));

answerQuestions(buildContext);
