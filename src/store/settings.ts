import type { Db } from "./store.ts";

export async function readSetting(db: Db, name: string): Promise<string | undefined> {
  const row = await db.selectFrom("settings").select("value").where("name", "=", name).executeTakeFirst();
  return row?.value;
}

export async function writeSetting(
  db: Db,
  name: string,
  value: string,
  { mayReplace = true } = {},
): Promise<void> {
  await db
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) =>
      mayReplace ? conflict.column("name").doUpdateSet({ value }) : conflict.doNothing(),
    )
    .execute();
}
