import type { ReactNode } from "react";
import { Scroller } from "./scroller.tsx";

interface TableProps<Row> {
  label: string;
  rows: Row[];
  keyOf(row: Row): string;
  /** By title. The first names the row. */
  columns: Record<string, (row: Row) => ReactNode>;
}

/** A plain table that scrolls sideways where it must. */
export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row>) {
  const entries = Object.entries(columns);
  return (
    <Scroller label={label} className="card">
      <table className="data-table tabular-nums [&_tbody_tr:last-child>*]:border-b-0">
        <thead>
          <tr>
            {entries.map(([title]) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {entries.map(([title, cell], index) =>
                index === 0 ? (
                  <th key={title} scope="row" className="font-medium">
                    {cell(row)}
                  </th>
                ) : (
                  <td key={title}>{cell(row)}</td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
