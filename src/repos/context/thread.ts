// The context thread: reading and ranking a repository's files would hold up the event loop for a second or more.

import { answerQuestions } from "../../config/threads.ts";
import { buildContext } from "./build.ts";

answerQuestions(buildContext);
