import { answerQuestions } from "../../config/threads.ts";
import { scrubAll } from "./scrub.ts";

answerQuestions(scrubAll);
