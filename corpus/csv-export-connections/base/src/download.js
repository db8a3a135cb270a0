import { csvLine } from "./csv.js";
import { listOrders } from "./orders.js";

/** The server aborts the response if this rejects. Writes after a close are ignored. */
export async function downloadOrders(pool, accountId, response) {
  const orders = await listOrders(pool, accountId);
  await response.write(csvLine(["id", "item", "cents"]));
  for (const order of orders) {
    await response.write(csvLine([order.id, order.item, order.cents]));
  }
  response.end();
}
