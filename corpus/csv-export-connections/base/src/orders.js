/**
 * `connection.orders` gives an account's orders above an ID, in ID order.
 * It may reject; the connection stays usable.
 */
export async function listOrders(pool, accountId) {
  const connection = await pool.acquire();
  try {
    return await connection.orders({ accountId, afterId: 0, limit: Infinity });
  } finally {
    pool.release(connection);
  }
}
