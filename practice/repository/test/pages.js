import assert from "node:assert/strict";
import test from "node:test";
import { pageCount, paginate } from "../src/pages.js";

test("full pages need no extra one", () => {
  assert.equal(pageCount(20, 10), 2);
});

test("every product is on some page", () => {
  const products = Array.from({ length: 25 }, (_, index) => index);
  assert.equal(paginate(products, 10).flat().length, 25);
});
