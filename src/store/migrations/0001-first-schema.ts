import { type Migration, SqliteAdapter, sql } from "kysely";

const accounts = `
  create table people (
    id text primary key, name text not null, email text not null unique,
    "emailVerified" boolean not null default false, image text, role text not null default 'voter',
    banned integer not null default 0, "setAside" integer not null default 0, "deletedAt" bigint,
    "createdAt" timestamptz not null, "updatedAt" timestamptz not null
  );
  create table sessions (
    id text primary key, "userId" text not null references people (id) on delete cascade,
    token text not null unique, "expiresAt" timestamptz not null, "ipAddress" text, "userAgent" text,
    "createdAt" timestamptz not null, "updatedAt" timestamptz not null
  );
  create index "sessionsByPerson" on sessions ("userId");
  create table credentials (
    id text primary key, "userId" text not null references people (id) on delete cascade,
    "accountId" text not null, "providerId" text not null, password text, scope text,
    "accessToken" text, "refreshToken" text, "idToken" text,
    "accessTokenExpiresAt" timestamptz, "refreshTokenExpiresAt" timestamptz,
    "createdAt" timestamptz not null, "updatedAt" timestamptz not null
  );
  create index "credentialsByPerson" on credentials ("userId");
  create unique index "credentialsByAccount" on credentials ("providerId", "accountId");
  create table verifications (
    id text primary key, identifier text not null, value text not null, "expiresAt" timestamptz not null,
    "createdAt" timestamptz not null, "updatedAt" timestamptz not null
  );
  create index "verificationsByIdentifier" on verifications (identifier);
  create table "apiTokens" (
    id text primary key, hash text not null unique, name text not null,
    "personId" text not null references people (id) on delete cascade, "createdAt" bigint not null
  );
  create table links (
    hash text primary key, kind text not null, "personId" text references people (id) on delete cascade,
    role text, "expiresAt" bigint not null
  );
  create table terms (version text primary key, points text not null, "allowsPublication" integer not null);
  create table "termsAcceptances" (
    "personId" text not null references people (id) on delete cascade, version text not null,
    "acceptedAt" bigint not null, primary key ("personId", version)
  );`;

const pool = `
  create table settings (name text primary key, value text not null);
  create table providers (name text primary key, provider text not null);
  create table contestants (
    id text primary key, arena text not null, organization text not null, name text not null, website text,
    status text not null, origin text not null, spec text, "createdAt" bigint not null
  );
  create table health (
    "contestantId" text primary key references contestants (id), failures integer not null,
    failure text not null, "failedAt" bigint not null, "restUntil" bigint not null
  );
  create table spending (
    day text not null, payee text not null, dollars double precision not null, primary key (day, payee)
  );
  create table holds (
    id text primary key, day text not null, "setId" text, dollars double precision not null,
    "expiresAt" bigint not null
  );`;

const battles = (bytes: string, serial: string) => `
  create table workers (id text primary key, beat bigint not null, state text not null, contestants text not null);
  create table "taskSets" (
    id text primary key, name text not null, arena text not null, source text, audience text not null,
    counts integer not null default 0, practice integer not null, state text not null,
    budget double precision, spent double precision not null default 0, "createdAt" bigint not null
  );
  create table judges (
    "setId" text not null references "taskSets" (id), "personId" text not null references people (id),
    "endedAt" bigint not null, primary key ("setId", "personId")
  );
  create table tasks (
    id text primary key, arena text not null, repository text, setup text, "check" text, category text,
    private integer not null, "roundSeconds" double precision not null, "createdAt" bigint not null,
    "setId" text references "taskSets" (id), key text, position integer,
    withdrawn integer not null default 0,
    language text, digest text not null, trusted integer not null, needs text not null, baseline text, prompt text not null, context text,
    "setupPatch" ${bytes}
  );
  create index "tasksByDigest" on tasks (digest);
  create index "tasksBySet" on tasks ("setId", position) where "setId" is not null;
  create table attachments (
    "taskId" text not null references tasks (id), number integer not null, name text not null,
    "mediaType" text not null, data ${bytes} not null, primary key ("taskId", number)
  );
  create table attempts (
    id text primary key, "taskId" text not null references tasks (id),
    "contestantId" text not null references contestants (id), model text, "agentVersion" text,
    "lostWork" integer not null default 0, "workerId" text, repeat integer not null default 1, result text,
    passed integer, paired integer not null default 0, "namedItself" integer not null default 0
  );
  create table pairs (
    id ${serial} primary key, "setId" text not null references "taskSets" (id),
    "taskId" text not null references tasks (id),
    "attemptA" text not null references attempts (id), "attemptB" text not null references attempts (id),
    "contestantA" text not null references contestants (id),
    "contestantB" text not null references contestants (id),
    served integer not null default 0, shuffle integer not null
  );
  create index "pairsInLine" on pairs ("setId", "contestantA", "contestantB", served, shuffle);
  create index "attemptsByTask" on attempts ("taskId");
  create index "attemptsByContestant" on attempts ("contestantId");
  create table submissions (
    "contestantId" text primary key references contestants (id), "submitterId" text references people (id),
    proposal text not null, original text, install text, "trialAttemptId" text references attempts (id),
    rejection text
  );
  create table rounds (
    id text primary key, "attemptId" text not null references attempts (id), number integer not null,
    "setId" text references "taskSets" (id), "workerId" text,
    batch text not null, run integer not null default 1, retries integer not null default 0,
    status text not null, "stopRequested" integer not null default 0, shown integer not null default 0,
    "startEvent" integer not null default 0, failure text, "inputTokens" bigint, "outputTokens" bigint,
    cost double precision, "queuedAt" bigint not null, "endedAt" bigint, seconds double precision,
    detail text, changes text, prompt text not null, text text not null default '', timeline text,
    patch ${bytes}, unique ("attemptId", number)
  );
  create index "roundsByStatus" on rounds (status, "setId", "queuedAt", batch);
  create index "roundsByEnd" on rounds ("endedAt");
  create table battles (
    id text primary key, arena text not null, "taskId" text not null references tasks (id),
    "voterId" text not null references people (id), state text not null, practice integer not null,
    "drawProbability" double precision, "termsVersion" text not null, shared integer not null default 0,
    "setId" text references "taskSets" (id), "pairId" bigint references pairs (id),
    "hasEvents" integer not null default 1, "lastEvent" integer not null default 0,
    "createdAt" bigint not null, "activeAt" bigint not null
  );
  create index "battlesByVoter" on battles ("voterId", "createdAt");
  create index "battlesByState" on battles (state, "activeAt");
  create unique index "onePairOnce" on battles ("voterId", "pairId") where "pairId" is not null;
  create index "battlesWithEvents" on battles ("activeAt") where "hasEvents" = 1;
  create index "battlesByTask" on battles ("taskId");
  create table sides (
    "battleId" text not null references battles (id), side text not null,
    "attemptId" text not null references attempts (id), primary key ("battleId", side)
  );
  create index "sidesByAttempt" on sides ("attemptId");
  create table events (
    "battleId" text not null references battles (id), number integer not null, event text not null,
    primary key ("battleId", number)
  );
  create table "namesShown" (
    "personId" text not null references people (id) on delete cascade,
    "attemptId" text not null references attempts (id), "shownAt" bigint not null,
    primary key ("personId", "attemptId")
  );`;

const votes = (serial: string) => `
  create table counters (name text primary key, value bigint not null);
  insert into counters (name, value) values ('votes', 0);
  create table imports (
    id text primary key, arena text not null, digest text not null, "fileVotes" bigint not null,
    revision bigint
  );
  create table votes (
    id ${serial} primary key, arena text not null, source text not null,
    "battleId" text references battles (id), "voterId" text references people (id),
    "importId" text references imports (id), "outsideVoter" text, "outsideTask" text,
    "contestantA" text not null references contestants (id),
    "contestantB" text not null references contestants (id),
    outcome text not null, "roundsA" integer, "roundsB" integer, "overFailure" integer not null default 0,
    "earlierOutcome" text, measures text, category text, language text, audience text not null,
    "setAside" integer not null default 0, consented integer not null default 0,
    "setId" text references "taskSets" (id), "taskId" text references tasks (id), reason text, tags text,
    "castAt" bigint, "finalAt" bigint, counted integer not null default 0, revision bigint
  );
  create index "votesByBattle" on votes ("battleId") where "battleId" is not null;
  create index "votesByVoter" on votes ("voterId") where "voterId" is not null;
  create index "votesBySet" on votes ("setId") where "setId" is not null;
  create unique index "oneFinalVote" on votes ("battleId") where "battleId" is not null and "finalAt" is not null;
  create index "votesByRevision" on votes (revision, id) where revision is not null;
  create table rulings (
    id ${serial} primary key, "battleId" text not null references battles (id), counted integer not null,
    cause text, reason text, "decidedBy" text not null, "createdAt" bigint not null
  );
  create index "rulingsByBattle" on rulings ("battleId");`;

const review = (serial: string) => `
  create table actions (
    id ${serial} primary key, "adminId" text not null references people (id), "battleId" text,
    "personId" text not null references people (id), summary text not null, note text, before text not null,
    "createdAt" bigint not null, "undoneBy" text references people (id), "undoneAt" bigint
  );
  create table flags (
    id ${serial} primary key, key text not null unique, kind text not null,
    "battleId" text references battles (id), "personId" text not null references people (id),
    reason text not null, "createdAt" bigint not null, "settledBy" bigint references actions (id)
  );
  create index "flagsByPerson" on flags ("personId");
  create index "flagsByBattle" on flags ("battleId");
  create index "flagsBySettlement" on flags ("settledBy");`;

export const firstSchema: Migration = {
  async up(db) {
    const isSqlite = db.getExecutor().adapter instanceof SqliteAdapter;
    const bytes = isSqlite ? "blob" : "bytea";
    const serial = isSqlite ? "integer" : "bigserial";
    const statements = [accounts, pool, battles(bytes, serial), votes(serial), review(serial)]
      .join("")
      .split(";")
      .filter(Boolean);
    for (const statement of statements) await sql.raw(statement).execute(db);
  },
};
