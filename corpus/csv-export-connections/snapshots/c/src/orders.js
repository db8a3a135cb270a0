const PAGE_SIZE = 500;

/**
 * `connection.orders` gives an account's orders above an ID, in ID order.
 * It may reject; the connection stays usable.
 */
export async function* streamOrders(pool, accountId) {
  const connection = await pool.acquire();
  let afterId = 0;
  try {
    for (;;) {
      let page;
      try {
        page = await connection.orders({ accountId, afterId, limit: PAGE_SIZE });
      } catch (error) {
        throw new Error(`cannot read orders after ${afterId}`, { cause: error });
      }
      yield* page;
      if (page.length < PAGE_SIZE) break;
      afterId = page.at(-1).id;
    }
  } finally {
    pool.release(connection);
  }
}
