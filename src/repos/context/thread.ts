// The context thread: reading and ranking a repository's files would hold up the event loop for a second or more.

import { constants, getPriority, setPriority } from "node:os";
import pLimit from "p-limit";
import { answerQuestions } from "../../config/threads.ts";
import { buildContext, type ContextRequest } from "./build.ts";

// Only on Linux does this apply to the one thread, and not to the whole server.
if (process.platform === "linux") {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
}

// Two, so that one huge repository does not hold up all the others, while a crowd of them waits its turn.
const inTurn = pLimit(2);

answerQuestions((request: ContextRequest) => inTurn(buildContext, request));
