// The local rule: it weighs signs of software against signs of creative writing. It only ever flags.

import { wordsToRead } from "./categories.ts";
import { namesALanguage } from "./languages.ts";

const words = (list: string) =>
  new RegExp(
    `(?<![\\p{L}\\d])(?:${list.trim().split(/\s+/).join("|").replaceAll("_", " ")})s?(?![\\p{L}\\d])`,
    "gu",
  );
/** For languages that inflect their words, or put no spaces between them. */
const stems = (list: string) => new RegExp(list.trim().split(/\s+/).join("|"), "gu");

const SYNTAX =
  /```|=>|->|::|[=!]==?|\w\(\)|\);|[{};]\s*$|<\/\w+>|\b[a-z]+_[a-z]+\b|\w\.\w+\(|\w\.(?:py|[jt]sx?|json|ya?ml|csv|exe|sh|xml|txt|md)\b|\\[a-z]{3,}\{|^\s*(?:import|def|class|#include|const|var|public|select) | --[a-z]+|`\w+`/gm;

const CAMEL_CASE = /\b[a-z]{2,30}[A-Z][a-z]{2}/;

const SOFTWARE = [
  words(`code coding coder codebase program programming programmer software developer algorithm api sdk cli gui ui ux app
    function method variable array string integer boolean struct enum class_method interface pointer thread mutex async regex
    compiler compile debug debugging bug exception stack_trace runtime refactor repository repo commit branch pull_request git github
    test unit_test mock ci deploy deployment release backlog sprint scrum user_story user_stories acceptance_criteria requirement
    architecture microservice backend frontend server client database query schema cache endpoint http https url json yaml xml csv
    framework library package module dependency dependencies plugin component parser parse implement implementation config configuration
    linux unix ubuntu debian windows android ios docker kubernetes terraform ansible aws azure gcp nginx redis postgres postgresql mysql mongodb
    react vue angular django flask spring node.js npm pytorch tensorflow numpy pandas unity godot unreal arduino excel vba latex blender
    terminal command_line shell browser website web cpu gpu ram kernel tcp dns ssh encryption hash binary byte dataset neural_network llm
    tensor gan cnn lstm transformer training layer gradient optimization complexity recursion loop input output file folder error log data pixel shader`),
  stems(`код(?!екс) програм скрипт функци алгоритм сервер ошибк прилож файл данных código codigo codice programm programa función função
    fonction funktion datei fichier archivo 代码 程序 脚本 函数 算法 编程 数据 接口 服务器 文件 实现 程式 コード プログラム 関数 実装 코드 함수 프로그램 구현`),
];

/** Too weak to outweigh a sign of creative writing, but enough to give a prompt with no other sign the benefit of the doubt. */
const TECHNICAL =
  words(`system engineer engineering technical technology technological model network design designing install driver device
  tool analysis analyze analyst classification predict predictive simulation calculate compute computer logic automate automation process
  workflow solve solution problem step build generate graph matrix table list format performance security protocol signal circuit project
  team user feature fix issue review version estimate`);

const CREATIVE = [
  words(`poem poetry poet story song lyric rap rhyme rhyming verse chorus haiku sonnet limerick novel fanfic fanfiction fiction fictional tale
    roleplay role-play screenplay scene episode chapter protagonist narrator narrative plot dialogue monologue joke riddle essay speech
    comedy anime movie fantasy romantic love recipe horoscope`),
  stems(`стих рассказ сказк песн истори рифм басн персонаж сюжет poema poème poesi cuento canción chanson canzone gedicht geschichte histoire
    historia história 故事 小说 诗 歌词 角色 物語 小説 俳句 소설 이야기`),
];

const distinct = (text: string, patterns: RegExp[]) =>
  new Set(patterns.flatMap((pattern) => text.match(pattern) ?? [])).size;

/** Where there is a repository, an attachment or an earlier task, a prompt needs no sign of software of its own. */
export function isDoubtful(prompt: string, { hasContext }: { hasContext: boolean }): boolean {
  const text = wordsToRead(prompt);
  const software = distinct(text, [SYNTAX, ...SOFTWARE]) + (namesALanguage(text) ? 3 : 0);
  const creative = distinct(text.replace(/user stor(y|ies)|story points?/g, ""), CREATIVE);
  if (creative > 0) return software <= Math.min(creative, 3);
  return software === 0 && !hasContext && distinct(text, [TECHNICAL]) === 0 && !CAMEL_CASE.test(prompt);
}
