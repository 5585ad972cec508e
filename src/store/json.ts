declare const holds: unique symbol;

/** JSON text in a column, which remembers its type. Only `toJson` makes one. */
export type Json<T> = string & { readonly [holds]: T };

export function toJson<T>(value: T): Json<T> {
  return JSON.stringify(value) as Json<T>;
}

export function fromJson<T>(text: Json<T>): T;
export function fromJson<T>(text: Json<T> | null): T | null;
export function fromJson<T>(text: Json<T> | null): T | null {
  return text === null ? null : JSON.parse(text);
}
