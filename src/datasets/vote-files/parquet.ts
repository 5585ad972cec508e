import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { createRecordReader, faultAt, layoutFor, NEEDED_COLUMNS, type TakeVote } from "./layout.ts";

/** Reads a row group at a time, and only the columns that make a vote: the others may hold whole conversations. */
export async function* readParquet(path: string, take: TakeVote): AsyncGenerator<void> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const header = parquetSchema(metadata).children.map(({ element }) => element.name);
  const used = layoutFor(header)?.used;
  if (!used) throw new RangeError(`it needs columns for ${NEEDED_COLUMNS}, and has ${header.join(", ")}`);

  const columns = header.filter((_, place) => used.includes(place));
  const toVote = createRecordReader();
  let row = 0;
  for (const group of metadata.row_groups) {
    const range = { rowStart: row, rowEnd: row + Number(group.num_rows) };
    for (const record of await parquetReadObjects({ file, metadata, columns, compressors, ...range })) {
      row += 1;
      try {
        take(toVote(record));
      } catch (error) {
        throw faultAt(`row ${row}`, error);
      }
    }
    yield;
  }
}
