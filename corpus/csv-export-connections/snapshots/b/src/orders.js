const PAGE_SIZE = 500;

/**
 * `connection.orders` gives an account's orders above an ID, in ID order.
 * It may reject; the connection stays usable.
 */
async function readPage(pool, accountId, afterId) {
  const connection = await pool.acquire();
  try {
    return await connection.orders({ accountId, afterId, limit: PAGE_SIZE });
  } catch (error) {
    pool.release(connection);
    throw new Error(`cannot read orders after ${afterId}`, { cause: error });
  } finally {
    pool.release(connection);
  }
}

export async function* streamOrders(pool, accountId) {
  let afterId = 0;
  for (;;) {
    const page = await readPage(pool, accountId, afterId);
    yield* page;
    if (page.length < PAGE_SIZE) break;
    afterId = page.at(-1).id;
  }
}
