import type { Category } from "../protocol/vocabulary.ts";

/** People say what they want at the start or the end. In between is what they pasted. */
const READ_LENGTH = 1500;

export const wordsToRead = (prompt: string) =>
  `${prompt.slice(0, READ_LENGTH)}\n${prompt.slice(READ_LENGTH).slice(-READ_LENGTH)}`.toLowerCase();

/** Where two categories score the same, the earlier wins. */
const SIGNS: Record<Category, RegExp> = {
  testing:
    /\b(unit tests?|integration tests?|(write|add|more) (\w+ ){0,2}tests?|test (cases?|plan|suite|coverage)|coverage|mock(s|ing)?|flaky|fuzz\w*)\b/g,
  review:
    /\b(review\w*|audit|feedback|critique|code smells?|vulnerab\w+|is this (code )?(safe|correct|idiomatic))\b/g,
  debugging:
    /\b(bugs?|debug\w*|fix\w*|errors?|exceptions?|crash\w*|fail(s|ed|ing|ure)?|traceback|stack trace|segfault|broken|wrong|leak\w*|why (does|did)|not working|does ?n[o']t work)\b/g,
  refactoring:
    /\b(refactor\w*|clean ?up|simplif\w+|renam\w+|restructur\w+|migrat\w+|rewrite|optimi[sz]\w+|speed up|faster)\b/g,
  documentation: /\b(document(ation|ing)?|docstrings?|readme|changelog|tutorial|doc comments?)\b/g,
  release:
    /\b(deploy\w*|releas(e|ing)|ci|pipelines?|docker\w*|kubernetes|terraform|github actions|packaging|publish\w*|rollout|rollback)\b/g,
  requirements:
    /\b(requirements|user stor(y|ies)|acceptance criteria|use cases?|stakeholders?|specification)\b/g,
  management:
    /\b(sprints?|roadmap|estimat\w+|backlog|milestones?|scrum|kanban|prioriti[sz]\w+|project plan)\b/g,
  design: /\b(architect\w+|design\w*|schema|trade-?offs?|microservices?|scalab\w+|uml|data model)\b/g,
  explanation:
    /\b(explain\w*|what (is|does|are)|how (does|is|are)|where is|understand|difference between|walk me through)\b/g,
  implementation: /\b(implement\w*|write|create|build|add|generate|make)\b/g,
};

/** A task's category, by a small local rule: the one whose words it uses most. */
export function categoryOf(prompt: string): Category {
  const words = wordsToRead(prompt);
  let best: { category: Category; score: number } = { category: "implementation", score: 0 };
  for (const category of Object.keys(SIGNS) as Category[]) {
    const score = new Set(words.match(SIGNS[category])).size;
    if (score > best.score) best = { category, score };
  }
  return best.category;
}
