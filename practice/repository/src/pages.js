/** How many pages it takes to show `total` products. */
export function pageCount(total, pageSize) {
  return Math.floor(total / pageSize);
}

/** Splits the products into pages. */
export function paginate(products, pageSize) {
  const length = pageCount(products.length, pageSize);
  return Array.from({ length }, (_, page) => products.slice(page * pageSize, (page + 1) * pageSize));
}
